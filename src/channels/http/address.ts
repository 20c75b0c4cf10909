import { invalid } from "../../base/errors.ts";
import type { Config } from "../../config.ts";

export interface ListenAddress {
  hostname: string;
  port: number;
}

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];

export function parseAddress(text: string): ListenAddress {
  const [, bracketed, plain, port] = /^(?:\[([0-9a-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(text) ?? [];
  const hostname = bracketed ?? plain;
  if (hostname === undefined || Number(port) > 65_535) {
    throw invalid(
      `the address to listen on (--addr or ATHENA_ADDR) is written HOST:PORT, such as 127.0.0.1:8080, not "${text}"`,
    );
  }
  return { hostname, port: Number(port) };
}

export function isLoopback({ hostname }: ListenAddress): boolean {
  return /^(localhost|127\.\d+\.\d+\.\d+|::1)$/i.test(hostname);
}

/** Refusing other names keeps out a web page that points its own domain at this address. */
export function hostCheck(address: ListenAddress, config: Config): (host: string | null) => boolean {
  if (!isLoopback(address) && config.ATHENA_ALLOWED_HOSTS.length === 0) return () => true;
  const own = isLoopback(address) ? [...LOOPBACK_NAMES, address.hostname] : [];
  const advertised = config.ATHENA_PUBLIC_URL ? [new URL(config.ATHENA_PUBLIC_URL).host] : [];
  const allowed = new Set([...own, ...advertised, ...config.ATHENA_ALLOWED_HOSTS].map((entry) => entry.toLowerCase()));
  return (header) => {
    const host = header?.toLowerCase() ?? "";
    return allowed.has(host) || allowed.has(host.replace(/:\d+$/, ""));
  };
}
