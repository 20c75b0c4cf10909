// The least that a durable, streamed turn can do: a synced commit, the model call, and another synced commit.
import { Database } from "bun:sqlite";

const db = new Database("floor.db");
db.run("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS messages (text TEXT)");
const insert = db.query("INSERT INTO messages VALUES (?)");
const decoder = new TextDecoder();

async function turn(text, socket) {
  const response = await fetch(`${process.env.MODEL_URL}/chat/completions`, {
    method: "POST",
    body: JSON.stringify({ text }),
  });
  let reply = "";
  for await (const bytes of response.body) {
    const chunks = decoder.decode(bytes).match(/(?<=^data: )\{.*/gm) ?? [];
    const said = chunks.map((chunk) => JSON.parse(chunk).choices[0]?.delta.content ?? "").join("");
    reply += said;
    await socket.write(said);
  }
  insert.run(reply);
  socket.close();
}

Bun.serve({
  hostname: "127.0.0.1",
  port: Number(process.env.PORT),
  async fetch(request) {
    if (request.method === "GET") return new Response("ok");
    const { text } = await request.json();
    insert.run(text);
    return new Response(new ReadableStream({ type: "direct", pull: (socket) => turn(text, socket) }));
  },
});
