import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Config, configFrom } from "../../config.ts";
import type { App } from "../../features/app.ts";
import { OWNER } from "../../store/users.ts";

const LINE = "The rehearsal went well.";

function standInModel(): Bun.Server<undefined> {
  const chunk = { choices: [{ index: 0, delta: { content: LINE }, finish_reason: "stop" }] };
  const stream = `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`;
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: () => new Response(stream, { headers: { "content-type": "text/event-stream" } }),
  });
}

/** Throws unless this build can run a whole turn. The database is a throwaway and the model a stand-in, so it costs nothing. */
export async function rehearse(wire: (config: Config) => Promise<App>): Promise<void> {
  await using cleanup = new AsyncDisposableStack();
  const home = cleanup.use(mkdtempDisposableSync(join(tmpdir(), "athena-"))).path;
  const model = cleanup.use(standInModel());
  const config = configFrom({
    ATHENA_HOME: home,
    ATHENA_MODEL_URL: model.url.origin,
    ATHENA_CONTEXT_TOKENS: "128000",
    ATHENA_SANDBOX: "off",
    ATHENA_LOG: "error",
  });
  const { runner, turns, store } = cleanup.adopt(await wire(config), (app) => app.close());
  runner.open(() => true);
  const { id } = store.sessions.open(OWNER, "rehearsal");
  const { reply } = await turns.follow(
    turns.accept({ user: OWNER, sessionId: id, text: "Ready?", origin: { transport: "cli" } }),
  );
  if (reply !== LINE) throw new Error("a rehearsed turn did not give the model's reply");
}
