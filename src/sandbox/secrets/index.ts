// Lets sandboxes use their user's secrets without holding one. The vault is read each time, so a removal holds at once.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isPrivateHost, type Route } from "../../base/destinations.ts";
import { portOf, trustedAuthorities } from "../../base/network.ts";
import type { Config } from "../../config.ts";
import type { Db } from "../../store/db.ts";
import type { User } from "../../store/users.ts";
import type { SandboxSecrets, SandboxSpec, Takeover } from "../sandbox.ts";
import type { Authority } from "./authority.ts";
import type { Credential } from "./placeholders.ts";
import { isFor, type Secret } from "./secret.ts";
import { Vault } from "./vault.ts";

interface Trust {
  authority: Authority;
  /** A file of it and the usual ones, since hosts with no secret show their own certificates. */
  bundle: string;
}

export class Secrets implements SandboxSecrets {
  readonly vault: Vault;
  #trust: Promise<Trust> | undefined;

  constructor(
    db: Db,
    private readonly config: Config,
  ) {
    this.vault = new Vault(db);
  }

  #trusted(): Promise<Trust> {
    this.#trust ??= import("./authority.ts").then(async ({ createAuthority }) => {
      const { home, network } = this.config;
      const authority = await createAuthority();
      // Beside the sandboxes' own folders, which are cleared after a crash.
      const boxes = join(home, "run", "boxes");
      mkdirSync(boxes, { recursive: true, mode: 0o700 });
      const bundle = join(mkdtempSync(join(boxes, `${process.pid}-`)), "authorities.pem");
      writeFileSync(bundle, [authority.certificate, ...trustedAuthorities(network), ""].join("\n"));
      return { authority, bundle };
    });
    return this.#trust;
  }

  #boundTo(user: User, url: URL): Secret[] {
    return this.vault.list(user.id).filter((secret) => isFor(secret, url.hostname, portOf(url)));
  }

  /** The values that are bound to this address's host, of the secrets that may be used. */
  #credentialsFor(user: User, mayUse: (name: string) => boolean, url: URL): Promise<Credential[]> {
    const open = async (secret: Secret): Promise<Credential> => ({
      name: secret.name,
      value: await this.vault.reveal(this.config.home, user.id, secret),
    });
    return Promise.all(this.#boundTo(user, url).flatMap((secret) => (mayUse(secret.name) ? open(secret) : [])));
  }

  /** For a request of Athena's own, on the same terms as a command's. Undefined if the secret may not go there. */
  async valueFor(user: User, name: string, url: URL): Promise<string | undefined> {
    const [credential] = await this.#credentialsFor(user, (other) => other === name, url);
    return credential && (url.protocol === "https:" || (await isPrivateHost(url.hostname)))
      ? credential.value
      : undefined;
  }

  hostsOf(user: User, name: string): string[] {
    return this.vault.named(user.id, name).hosts;
  }

  async furnish(user: User): Promise<Pick<SandboxSpec, "env" | "shown">> {
    const secrets = this.vault.list(user.id);
    if (secrets.length === 0) return {};
    const { AUTHORITIES, environmentOf } = await import("./environment.ts");
    return { env: environmentOf(secrets), shown: [{ host: (await this.#trusted()).bundle, at: AUTHORITIES }] };
  }

  async takeOver(
    user: User,
    mayUse: (name: string) => boolean,
    target: URL,
    route: Route,
  ): Promise<Takeover | undefined> {
    if (!this.#boundTo(user, target).some(({ name }) => mayUse(name))) return undefined;
    const identity = await (await this.#trusted()).authority.identityOf(target.hostname);
    const { takeover } = await import("./takeover.ts");
    return takeover(target, route, identity, () => this.#credentialsFor(user, mayUse, target));
  }

  async close(): Promise<void> {
    if (this.#trust) rmSync(dirname((await this.#trust).bundle), { recursive: true, force: true });
  }
}
