// Where the sandbox and web_fetch may connect: the public internet, and the hosts that the operator names.
import { BlockList, isIP } from "node:net";
import { networkInterfaces } from "node:os";
import { AthenaError, invalid } from "./errors.ts";

/** This host, private networks, tailnets, link-local and reserved ranges. IPv4-mapped addresses are judged as IPv4. */
const CLOSED_V4 =
  "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 198.18.0.0/15 224.0.0.0/3";
/** The same, and the ranges that carry an IPv4 address inside: NAT64, Teredo and 6to4. */
const CLOSED_V6 = "::/96 ::ffff:0:0:0/96 64:ff9b::/32 100::/64 2001::/32 2002::/16 fc00::/7 fe80::/9 ff00::/8";

const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address));
}

export function isPublic(address: string, own: readonly string[] = ownAddresses()): boolean {
  const closed = new BlockList();
  for (const range of `${CLOSED_V4} ${CLOSED_V6}`.split(" ")) {
    const [network = "", bits] = range.split("/");
    closed.addSubnet(network, Number(bits), familyOf(network));
  }
  for (const mine of own) closed.addAddress(mine, familyOf(mine));
  return isIP(address) !== 0 && !closed.check(address, familyOf(address));
}

interface AllowedHost {
  name: string;
  port: number | undefined;
  address: string | undefined;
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
  return addresses.length > 0 && !addresses.some((address) => isPublic(address));
}

export class Destinations {
  readonly #allowed: readonly AllowedHost[];
  readonly #internet: boolean;

  constructor(
    settings: { ATHENA_SANDBOX_ALLOWED_HOSTS: readonly string[]; ATHENA_SANDBOX_INTERNET: boolean },
    private readonly resolve = lookUp,
  ) {
    this.#allowed = settings.ATHENA_SANDBOX_ALLOWED_HOSTS.map(allowedHost);
    this.#internet = settings.ATHENA_SANDBOX_INTERNET;
  }

  /** The host's addresses, every one checked. Connect to these and not to the name, which may resolve differently next time. */
  async addresses(host: string, port: number): Promise<string[]> {
    const name = bare(host);
    const allowed = this.#allowed.find((entry) => entry.name === name && (entry.port ?? port) === port);
    const refuse = (why: string): AthenaError =>
      new AthenaError("forbidden", `${name} ${why}. The operator can allow it in ATHENA_SANDBOX_ALLOWED_HOSTS.`);
    if (!allowed && !this.#internet) throw refuse("is not among the hosts that may be reached");
    const known = allowed?.address ?? (isIP(name) ? name : undefined);
    const addresses = known ? [known] : await this.resolve(name);
    if (addresses.length === 0) throw new AthenaError("not_found", `no address was found for ${name}.`);
    if (!allowed && !addresses.every((address) => isPublic(address))) throw refuse("is a private address");
    return addresses;
  }
}
