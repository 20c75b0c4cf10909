// OAuth credentials for a remote server. They are in a file of their own, so no backup or export of the database holds them.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { OAuthClientProvider } from "@modelcontextprotocol/sdk/client/auth.js";
import type {
  OAuthClientInformationMixed,
  OAuthClientMetadata,
  OAuthTokens,
} from "@modelcontextprotocol/sdk/shared/auth.js";
import * as v from "valibot";
import { moveDurably } from "../../base/files.ts";
import { tryJson } from "../../base/parse.ts";
import { randomSecret } from "../../base/random.ts";
import type { Remote } from "./entry.ts";

const Saved = v.object({
  redirectUrl: v.string(),
  client: v.optional(v.looseObject({ client_id: v.string(), client_secret: v.optional(v.string()) })),
  tokens: v.optional(
    v.looseObject({ access_token: v.string(), token_type: v.string(), refresh_token: v.optional(v.string()) }),
  ),
});
type Saved = v.InferOutput<typeof Saved>;

/** Named after the address too, so that a token never goes to a server that it was not issued for. */
export function loginFile(home: string, name: string, { url }: Remote): string {
  return join(home, "mcp-logins", `${Bun.SHA256.hash(`${name} ${url}`, "hex").slice(0, 32)}.json`);
}

function read(file: string): Saved | undefined {
  const saved = existsSync(file) && tryJson(readFileSync(file, "utf8"));
  return v.is(Saved, saved) ? saved : undefined;
}

export function forgetLogin(file: string): boolean {
  const existed = existsSync(file);
  rmSync(file, { force: true });
  return existed;
}

/** Nothing is written until there are tokens, so a login that is given up leaves the earlier one as it was. */
export class Login implements OAuthClientProvider {
  readonly #state = randomSecret();
  /** Where the user must go, once the SDK has found that they must. */
  authorizationUrl: URL | undefined;
  /** Every token that it has handled. */
  readonly secrets = new Set<string>();
  #verifier = "";

  constructor(
    private readonly file: string,
    private readonly remote: Remote,
    private saved: Saved,
  ) {}

  static resume(file: string, remote: Remote): Login | undefined {
    const saved = read(file);
    return saved && new Login(file, remote, saved);
  }

  get redirectUrl(): string {
    return this.saved.redirectUrl;
  }

  get clientMetadata(): OAuthClientMetadata {
    return {
      client_name: "Athena",
      redirect_uris: [this.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: this.remote.oauth.clientSecret ? "client_secret_post" : "none",
      scope: this.remote.oauth.scope,
    };
  }

  state(): string {
    return this.#state;
  }

  clientInformation(): OAuthClientInformationMixed | undefined {
    const { clientId, clientSecret } = this.remote.oauth;
    return clientId ? { ...this.saved.client, client_id: clientId, client_secret: clientSecret } : this.saved.client;
  }

  saveClientInformation(client: OAuthClientInformationMixed): void {
    this.saved = { ...this.saved, client };
  }

  /** Another process may have refreshed them, or signed out. */
  tokens(): OAuthTokens | undefined {
    if (this.saved.tokens === undefined) return undefined;
    const current = read(this.file);
    this.saved = current ?? this.saved;
    if (current?.tokens) this.secrets.add(current.tokens.access_token);
    return current?.tokens;
  }

  saveTokens(tokens: OAuthTokens): void {
    this.saved = { ...this.saved, tokens };
    const fresh = `${this.file}.${process.pid}`;
    mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
    writeFileSync(fresh, JSON.stringify(this.saved), { mode: 0o600 });
    moveDurably(fresh, this.file);
  }

  redirectToAuthorization(url: URL): void {
    this.authorizationUrl = url;
  }

  saveCodeVerifier(verifier: string): void {
    this.#verifier = verifier;
  }

  codeVerifier(): string {
    return this.#verifier;
  }
}
