// How this machine reaches the internet: the operator's proxy, and the certificate authority that may come with it.
import { readFileSync } from "node:fs";
import { invalid, messageOf } from "./errors.ts";

export interface NetworkSettings {
  HTTP_PROXY?: string | undefined;
  HTTPS_PROXY?: string | undefined;
  ALL_PROXY?: string | undefined;
  NO_PROXY?: string | undefined;
  NODE_EXTRA_CA_CERTS?: string | undefined;
}

export interface Network {
  /** The proxy for each scheme. */
  http: string | undefined;
  https: string | undefined;
  /** What is reached without one, as `NO_PROXY` writes it. */
  direct: readonly string[];
  /** A PEM file of authorities to trust besides the usual ones. */
  authorities: string | undefined;
}

/** A proxy on another machine would take these for itself. */
const LOOPBACK = ["localhost", "127.0.0.1", "127.0.0.0/8", "0.0.0.0", "::1"];

/** No error quotes the value, which may hold a password. */
function proxyAddress(name: string, value: string | undefined): string | undefined {
  if (value === undefined) return undefined;
  if (/^socks/i.test(value) && value.includes("://")) {
    throw invalid(
      `${name} names a SOCKS proxy, which Athena cannot use. Set HTTPS_PROXY to an http:// one; most proxy programs offer both`,
    );
  }
  const url = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (!url || !/^https?:$/.test(url.protocol)) throw invalid(`${name}: must be an http:// or https:// address`);
  return url.href;
}

export function networkOf(settings: NetworkSettings): Network {
  const { HTTP_PROXY, HTTPS_PROXY, ALL_PROXY, NO_PROXY = "" } = settings;
  // Proxy programs often export their SOCKS port as ALL_PROXY, beside an HTTP one.
  const isSpare = HTTPS_PROXY !== undefined && /^socks/i.test(ALL_PROXY ?? "");
  const all = isSpare ? undefined : proxyAddress("ALL_PROXY", ALL_PROXY);
  const listed = NO_PROXY.toLowerCase().match(/[^\s,]+/g) ?? [];
  return {
    http: proxyAddress("HTTP_PROXY", HTTP_PROXY) ?? all,
    https: proxyAddress("HTTPS_PROXY", HTTPS_PROXY) ?? all,
    direct: listed.some((entry) => entry === "*") ? ["*"] : [...new Set([...listed, ...LOOPBACK])],
    authorities: settings.NODE_EXTRA_CA_CERTS,
  };
}

/** The variables by which a program learns of this network. Programs disagree about their case, so both are given. */
export function networkVariables({ http, https, direct, authorities }: Network): Record<string, string> {
  const proxies = { http_proxy: http, https_proxy: https, no_proxy: (http ?? https) && direct.join(",") };
  const variables: Record<string, string> = authorities ? { NODE_EXTRA_CA_CERTS: authorities } : {};
  for (const [name, value] of Object.entries(proxies))
    if (value) variables[name] = variables[name.toUpperCase()] = value;
  return variables;
}

/** The certificates of a PEM file, without any private key that it also holds. */
export function certificatesIn(file: string): string[] {
  let text: string;
  try {
    text = readFileSync(file, "latin1");
  } catch (error) {
    throw invalid(`NODE_EXTRA_CA_CERTS cannot be read: ${messageOf(error)}`);
  }
  const found = text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (!found) throw invalid(`NODE_EXTRA_CA_CERTS: ${file} holds no certificate in PEM format`);
  return found;
}

/** What a sandbox's programs should trust: the system's authorities, and the operator's. */
export function trustedAuthorities({ authorities }: Network): string[] {
  const usual = process.getBuiltinModule("node:tls").getCACertificates("system");
  return authorities === undefined ? usual : [...usual, ...certificatesIn(authorities)];
}

/** Makes every TLS connection of this process trust the authorities of a PEM file too. */
export function trustAuthorities(file: string): void {
  const tls = process.getBuiltinModule("node:tls");
  tls.setDefaultCACertificates([...tls.getCACertificates(), ...certificatesIn(file)]);
}

/** Whether an entry of `NO_PROXY` covers a host: a name with its subdomains, an address, or a block of them. */
function covers(entry: string, host: string, port: number): boolean {
  const { BlockList, isIP } = process.getBuiltinModule("node:net");
  const [, block = "", bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (bits !== undefined) {
    const family = isIP(host) === 6 ? "ipv6" : "ipv4";
    if (!isIP(host) || isIP(block) !== isIP(host) || Number(bits) > (family === "ipv6" ? 128 : 32)) return false;
    const list = new BlockList();
    list.addSubnet(block, Number(bits), family);
    return list.check(host, family);
  }
  const name = entry.replace(/^\*?\.|[[\]]/g, "");
  return entry === "*" || [host, `${host}:${port}`].some((form) => `.${form}`.endsWith(`.${name}`));
}

export function portOf({ port, protocol }: URL): number {
  return Number(port || (/^(https|wss):$/.test(protocol) ? 443 : 80));
}

/** The proxy that `fetch` would choose, for connections that do not choose by themselves, such as a WebSocket's. */
export function proxyFor({ http, https, direct }: Network, url: URL): string | undefined {
  const proxy = /^(https|wss):$/.test(url.protocol) ? https : http;
  const host = url.hostname.replace(/^\[|\]$|\.$/g, "");
  return proxy && !direct.some((entry) => covers(entry, host, portOf(url))) ? proxy : undefined;
}
