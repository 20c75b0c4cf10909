// The leanest peer: the Vercel AI SDK with one tool and a stored history. It has no authentication and no crash recovery.
import { Database } from "bun:sqlite";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const db = new Database("history.db");
db.run(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
  CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, session TEXT, json TEXT);
  CREATE INDEX IF NOT EXISTS by_session ON messages (session)`);
const insert = db.query("INSERT INTO messages (session, json) VALUES (?, ?)");
const select = db.query("SELECT json FROM messages WHERE session = ? ORDER BY id");
const append = db.transaction((session, messages) => {
  for (const message of messages) insert.run(session, JSON.stringify(message));
});

const model = createOpenAICompatible({ name: "mock", baseURL: process.env.MODEL_URL, apiKey: "x" })("mock");
const add = tool({
  description: "Add two numbers.",
  inputSchema: z.object({ a: z.number(), b: z.number() }),
  execute: ({ a, b }) => a + b,
});

Bun.serve({
  hostname: "127.0.0.1",
  port: Number(process.env.PORT),
  routes: {
    "/health": () => new Response("ok"),
    "/turn": async (request) => {
      const { session, text } = await request.json();
      append(session, [{ role: "user", content: text }]);
      return streamText({
        model,
        system: "You are a helpful assistant.",
        messages: select.all(session).map(({ json }) => JSON.parse(json)),
        tools: { add },
        stopWhen: stepCountIs(5),
        onFinish: ({ responseMessages }) => append(session, responseMessages),
      }).toTextStreamResponse();
    },
  },
});
