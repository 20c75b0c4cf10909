// Where the sandbox and web_fetch may connect: the public internet, and the hosts that the operator names.
import { isIP } from "node:net";
import { AthenaError, invalid } from "./errors.ts";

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
  const { isPublic } = await import("./public-address.ts");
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
    const { isPublic } = await import("./public-address.ts");
    if (!allowed && !addresses.every((address) => isPublic(address))) throw refuse("is a private address");
    return addresses;
  }
}
