// Where the sandbox and web_fetch may connect: the public internet, and the hosts that the operator names.
import { isIP } from "node:net";
import { SECOND, unlessAborted } from "./clock.ts";
import { AthenaError, invalid, messageOf } from "./errors.ts";
import { type Network, portOf, proxyFor } from "./network.ts";

/** Through the operator's proxy, by name, or straight to one of these checked addresses. */
export type Route = { proxy: string } | { addresses: string[] };

/** Names that mean something only inside a network, where a proxy would find them. */
const LOCAL_NAME = /^[^.]*$|\.(localhost|localdomain|local|internal|intranet|private|lan|home|corp|svc|arpa|ts\.net)$/;
/** Where only the proxy resolves names, a lookup here may never be answered. */
const LOOKUP_BEHIND_PROXY_MS = SECOND;

interface AllowedHost {
  name: string;
  port: number | undefined;
  address: string | undefined;
}

interface Checked {
  addresses: string[];
  allowed: AllowedHost | undefined;
  isPrivate: boolean;
}

const bare = (host: string): string => host.toLowerCase().replace(/^\[|\]$|\.$/g, "");

/** Reads `NAME[:PORT][=ADDRESS]`. */
function allowedHost(entry: string): AllowedHost {
  const [, name, port, address] = /^([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?(?:=(.+))?$/i.exec(entry) ?? [];
  if (name === undefined || (address !== undefined && isIP(bare(address)) === 0)) {
    throw invalid(
      `ATHENA_SANDBOX_ALLOWED_HOSTS: write each host as NAME, NAME:PORT or NAME:PORT=ADDRESS, not "${entry}"`,
    );
  }
  return { name: bare(name), port: port === undefined ? undefined : Number(port), address: address && bare(address) };
}

/** Through c-ares, where an unanswered lookup holds up no other. */
async function lookUp(name: string): Promise<string[]> {
  const found = await Bun.dns.lookup(name, { backend: "c-ares" }).catch(() => []);
  return found.toSorted((a, b) => a.family - b.family).map(({ address }) => address);
}

/** Whether a host is this machine or on a private network. One that cannot be found is not. */
export async function isPrivateHost(host: string): Promise<boolean> {
  const name = bare(host);
  const addresses = isIP(name) ? [name] : await lookUp(name);
  const { isPublic } = await import("./public-address.ts");
  return addresses.length > 0 && !addresses.some((address) => isPublic(address));
}

function refusal(name: string, why: string): AthenaError {
  return new AthenaError("forbidden", `${name} ${why}. The operator can allow it in ATHENA_SANDBOX_ALLOWED_HOSTS.`);
}

function pinned(url: URL, address: string): BunFetchRequestInit & { to: URL } {
  const to = new URL(url);
  to.hostname = isIP(address) === 6 ? `[${address}]` : address;
  return { to, proxy: false, tls: to.hostname === url.hostname ? undefined : { serverName: url.hostname } };
}

export class Destinations {
  readonly #allowed: readonly AllowedHost[];
  readonly #internet: boolean;
  readonly #network: Network | undefined;

  constructor(
    settings: { ATHENA_SANDBOX_ALLOWED_HOSTS: readonly string[]; ATHENA_SANDBOX_INTERNET: boolean; network?: Network },
    private readonly resolve = lookUp,
  ) {
    this.#allowed = settings.ATHENA_SANDBOX_ALLOWED_HOSTS.map(allowedHost);
    this.#internet = settings.ATHENA_SANDBOX_INTERNET;
    this.#network = settings.network;
  }

  /** Refuses a host that may not be reached. Otherwise gives its addresses, of which none may be known. */
  async #check(name: string, port: number, resolve: typeof lookUp): Promise<Checked> {
    const allowed = this.#allowed.find((entry) => entry.name === name && (entry.port ?? port) === port);
    if (!allowed && !this.#internet) throw refusal(name, "is not among the hosts that may be reached");
    const known = allowed?.address ?? (isIP(name) ? name : undefined);
    const addresses = known ? [known] : await resolve(name);
    const { isPublic } = await import("./public-address.ts");
    const isPrivate = !addresses.every((address) => isPublic(address));
    if (!allowed && isPrivate) throw refusal(name, "is a private address");
    return { addresses, allowed, isPrivate };
  }

  /** The host's addresses, every one checked. Connect to these and not to the name, which may resolve differently next time. */
  async addresses(host: string, port: number): Promise<string[]> {
    const { addresses } = await this.#check(bare(host), port, this.resolve);
    if (addresses.length === 0) throw new AthenaError("not_found", `no address was found for ${bare(host)}.`);
    return addresses;
  }

  /** How to reach an address. A URL has already turned spellings such as `0x7f.1` into the address that they mean. */
  async route(url: URL): Promise<Route> {
    const [name, port] = [bare(url.hostname), portOf(url)];
    const proxy = this.#network && proxyFor(this.#network, url);
    if (!proxy) return { addresses: await this.addresses(name, port) };
    const { addresses, allowed, isPrivate } = await this.#check(name, port, (host) =>
      unlessAborted(this.resolve(host), AbortSignal.timeout(LOOKUP_BEHIND_PROXY_MS)).catch(() => []),
    );
    if (isPrivate || allowed?.address) return { addresses };
    if (!allowed && !isIP(name) && LOCAL_NAME.test(name)) throw refusal(name, "is a local name");
    return { proxy };
  }

  /** One GET, which follows no redirect. At a checked address, the request and the certificate still go by the name. */
  async get(url: URL, headers: Record<string, string>, signal: AbortSignal): Promise<Response> {
    const route = await this.route(url);
    const attempts =
      "proxy" in route ? [{ to: url, proxy: route.proxy }] : route.addresses.map((at) => pinned(url, at));
    let failure: unknown;
    for (const { to, ...way } of attempts) {
      try {
        return await fetch(to, {
          ...way,
          headers: { ...headers, host: url.host },
          redirect: "manual",
          keepalive: false,
          signal,
        });
      } catch (error) {
        signal.throwIfAborted();
        failure ??= error;
      }
    }
    const through = "proxy" in route ? " through the proxy" : "";
    throw new AthenaError("unavailable", `${url.host} could not be reached${through}: ${messageOf(failure)}`);
  }
}
