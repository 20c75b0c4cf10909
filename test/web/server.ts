import { serveHttp } from "../../src/channels/http/server.ts";
import { startApp } from "../support/app.ts";
import { API_TOKEN, apiClient } from "../support/binary.ts";
import { defer } from "../support/cleanup.ts";

/** An Athena in this process with its HTTP server, for tests that need their own tools or clock. */
export async function startServer({ env, ...options } = {}) {
  const app = await startApp({ env: { ATHENA_API_TOKEN: API_TOKEN, ...env }, ...options });
  const server = serveHttp(app, "127.0.0.1:0");
  defer(() => server.close());
  return { ...app, url: server.url, api: apiClient(server.url) };
}
