import { fakeMcp, fakeTool, textResult } from "./fake-mcp.ts";
import { until } from "./wait.ts";

/** A server that is its own authorisation server. It checks PKCE, and each refresh token works once. */
export function guardedServer() {
  const grants = { access: undefined, refresh: undefined, challenge: undefined, issued: 0 };
  const issue = () => {
    Object.assign(grants, { access: `access-token-${++grants.issued}`, refresh: `refresh-token-${grants.issued}` });
    return Response.json({ access_token: grants.access, refresh_token: grants.refresh, token_type: "Bearer" });
  };
  const routes = {
    "/about": () => Response.json({ resource: server.entry.url, authorization_servers: [server.origin] }),
    "/.well-known/oauth-authorization-server": () =>
      Response.json({
        issuer: server.origin,
        authorization_endpoint: `${server.origin}/authorize`,
        token_endpoint: `${server.origin}/token`,
        registration_endpoint: `${server.origin}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
      }),
    "/register": async (request) => Response.json({ ...(await request.json()), client_id: "client-1" }),
    "/authorize"(request) {
      const query = new URL(request.url).searchParams;
      grants.challenge = query.get("code_challenge");
      return Response.redirect(`${query.get("redirect_uri")}?code=code-1&state=${query.get("state")}`);
    },
    async "/token"(request) {
      const form = new URLSearchParams(await request.text());
      const isProven =
        form.get("code") === "code-1" && Bun.SHA256.hash(form.get("code_verifier"), "base64url") === grants.challenge;
      return isProven || form.get("refresh_token") === grants.refresh
        ? issue()
        : Response.json({ error: "invalid_grant" }, { status: 400 });
    },
    "/mcp": (request) =>
      request.headers.get("authorization") === `Bearer ${grants.access}`
        ? undefined
        : new Response(null, {
            status: 401,
            headers: { "www-authenticate": `Bearer resource_metadata="${server.origin}/about"` },
          }),
  };
  const server = fakeMcp([fakeTool("whoami", { run: () => textResult(`you hold ${grants.access}`) })], {
    guard: (request) => (routes[new URL(request.url).pathname] ?? (() => new Response(null, { status: 404 })))(request),
  });
  return { server, grants };
}

export async function beginLogin(athena) {
  const login = athena.spawn(["mcp", "login", "wiki"], { stdin: "pipe" });
  const address = await until(() => /^(http\S+)\n/m.exec(login.stdout)?.[1], "the address to open");
  return { login, back: (await fetch(address, { redirect: "manual" })).headers.get("location") };
}
