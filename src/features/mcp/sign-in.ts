// `athena mcp login`: the SDK's authorisation-code flow, with a loopback page for the browser to come back to.
import { auth, extractWWWAuthenticateParams } from "@modelcontextprotocol/sdk/client/auth.js";
import { MINUTE, SECOND, unlessAborted } from "../../base/clock.ts";
import { AthenaError, invalid, messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import type { Remote } from "./entry.ts";
import { Login } from "./logins.ts";

const WAIT_MS = 10 * MINUTE;
const REQUEST_MS = 30 * SECOND;

/** Sends the user to `url`. On a machine with no browser, it passes the address that they ended up at to `arrive`. */
export type Guide = (url: URL, arrive: (address: string) => boolean) => void;

function timedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  return fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_MS) });
}

/** A server's refusal says where to sign in, and for what. */
async function challengeOf({ url }: Remote): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await timedFetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

export async function signIn(file: string, remote: Remote, guide: Guide): Promise<void> {
  const answer = Promise.withResolvers<URLSearchParams>();
  const arrive = (address: string): boolean => {
    const query = URL.parse(address.trim())?.searchParams;
    if (query?.get("state") !== login.state()) return false;
    answer.resolve(query);
    return true;
  };
  const page = Bun.serve({
    hostname: "127.0.0.1",
    port: remote.oauth.callbackPort ?? 0,
    fetch: ({ url }) =>
      arrive(url)
        ? new Response("Athena has the answer. You can close this tab.")
        : new Response("This is not the sign-in that Athena is waiting for.", { status: 400 }),
  });
  const login: Login = new Login(file, remote, { redirectUrl: `http://localhost:${page.port}/callback` });
  try {
    const { resourceMetadataUrl, scope } = await challengeOf(remote);
    const options = {
      serverUrl: remote.url,
      resourceMetadataUrl,
      scope: remote.oauth.scope ?? scope,
      fetchFn: timedFetch,
    };
    await auth(login, options);
    if (!login.authorizationUrl) return;
    guide(login.authorizationUrl, arrive);
    const query = await unlessAborted(answer.promise, AbortSignal.timeout(WAIT_MS));
    const authorizationCode = query.get("code");
    if (!authorizationCode) throw invalid(query.get("error_description") ?? query.get("error") ?? "no code came back");
    await auth(login, { ...options, authorizationCode });
  } catch (error) {
    throw new AthenaError("unauthorized", `the sign-in failed: ${excerpt(messageOf(error), 300)}`);
  } finally {
    await page.stop();
  }
}
