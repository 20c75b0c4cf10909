// exercise.ts BINARY ORDER_FILE: takes a recording build through a start and a turn, so that it writes which code ran.
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [binary = "", order] = process.argv.slice(2);
const TOKEN = crypto.randomUUID();
const CHUNK = { choices: [{ index: 0, delta: { content: "Hello." }, finish_reason: "stop" }], usage: { cost: 0 } };

const answer = (): Response =>
  new Response(`data: ${JSON.stringify(CHUNK)}\n\ndata: [DONE]\n\n`, {
    headers: { "content-type": "text/event-stream" },
  });
const model = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: answer });
const vacancy = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: answer });
const { origin, host } = vacancy.url;
await vacancy.stop();

const server = Bun.spawn([binary, "serve"], {
  env: {
    BUN_AOT_ORDER_OUT: order,
    ATHENA_HOME: mkdtempSync(join(tmpdir(), "home-")),
    ATHENA_ADDR: host,
    ATHENA_API_TOKEN: TOKEN,
    OPENROUTER_BASE_URL: model.url.origin,
    OPENROUTER_API_KEY: TOKEN,
  },
});

async function post(path: string, body: object): Promise<string> {
  const headers = { authorization: `Bearer ${TOKEN}` };
  return (await fetch(origin + path, { method: "POST", headers, body: JSON.stringify(body) })).text();
}

try {
  while (server.exitCode === null && !(await fetch(`${origin}/health`).catch(() => undefined))) await Bun.sleep(20);
  const { id } = JSON.parse(await post("/sessions", { name: "exercise" }));
  const streamed = await post(`/sessions/${id}/messages/stream`, { text: "Hi." });
  if (!streamed.includes("event: done")) throw new Error(`the turn failed: ${streamed}`);
} finally {
  // It writes the file as it exits.
  server.kill();
  await Promise.all([server.exited, model.stop(true)]);
}
