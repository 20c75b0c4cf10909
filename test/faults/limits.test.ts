import { expect, test } from "bun:test";
import { startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { logged, startBot } from "../support/bot.ts";
import { never } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

const MB = 1024 * 1024;

function expectBusy({ status, headers, body }, words) {
  expect([status, body.error.code]).toEqual([429, "limit"]);
  expect(body.error.message).toContain(words);
  expect(body.error.message).toEndWith(`again in ${headers.get("retry-after")} s`);
}

test("past the rate, a message is refused with a time to come back, and other users carry on", async () => {
  const athena = installation({ env: { ATHENA_MESSAGES_PER_MINUTE: "3" } });
  const { api } = await athena.serve();
  const id = await api.newSession();
  for (const key of ["1", "2", "3"]) expect((await api.say(id, "hi", { "idempotency-key": key })).status).toBe(200);
  const refused = await api.say(id, "one too many");
  expectBusy(refused, "3 messages a minute");
  expect(Number(refused.headers.get("retry-after"))).toBeWithin(1, 21);
  expect((await api.say(id, "hi", { "idempotency-key": "3" })).status).toBe(200);
  const other = { "x-athena-user": "other" };
  expect((await api.say((await api.post("/sessions", { name: "own" }, other)).body.id, "hi", other)).status).toBe(200);
  expect(athena.query("SELECT 1 FROM messages WHERE role = 'user'")).toHaveLength(4);
});

test("a long text counts as several messages, and is taken when the refusal said", async () => {
  const { say, send } = await startApp({ env: { ATHENA_MESSAGES_PER_MINUTE: "60" }, compaction: false });
  await say("x".repeat(MB));
  const refusal = await Promise.try(send, "next").catch((error) => error);
  expect(refusal.retrySeconds).toBe(1);
  await Bun.sleep(1001);
  expect((await say("next")).reply).toBe("ok");
});

test("past the limits of size and queue depth, nothing is stored and the refusal names the limit", async () => {
  const athena = installation();
  athena.model.fallback = never;
  const { api } = await athena.serve();
  const id = await api.newSession();
  const input = (body) => api.post(`/sessions/${id}/inputs`, { text: "hi", ...body });
  await input();
  await until(() => athena.model.requests.length > 0);
  await Promise.all(Array.from({ length: 100 }, () => input()));
  expectBusy(await input(), "100 messages are already waiting");
  const file = { name: "large.bin", data: new Uint8Array(21 * MB).toBase64() };
  for (const { status, body } of [await input({ text: "x".repeat(2 * MB + 1) }), await input({ files: [file] })])
    expect([status, body.error.message]).toEqual([413, expect.stringMatching(/over \d+ MB/)]);
  expect(athena.query("SELECT 1 FROM inbox WHERE run_id IS NULL")).toHaveLength(100);
});

test("a user's sessions are bounded", async () => {
  const { store, user, guest } = await startApp();
  store.db.run(
    `WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
     INSERT INTO sessions (id, user_id, kind, name, created_at, updated_at) SELECT i, 1, 'chat', i, 0, 0 FROM n`,
  );
  expect(() => store.sessions.create(user, "more")).toThrow("10000 sessions");
  expect(store.sessions.create(guest().user, "more").name).toBe("more");
});

test("Telegram messages past the rate are held, through a kill, and arrive in order", async () => {
  const { chat, running, start, telegram, query } = startBot({ env: { ATHENA_MESSAGES_PER_MINUTE: "2" } });
  const texts = ["one", "two", "three", "four"];
  for (const text of texts) chat.say(text);
  await logged(running, "a message is held");
  await telegram.confirmed();
  await running.kill();
  start();
  const stored = () => query("SELECT content FROM messages WHERE role = 'user'").map(({ content }) => content);
  await until(() => stored().length === texts.length);
  expect(stored()).toEqual(texts);
  expect(chat.received.filter(({ text }) => text !== "ok")).toEqual([]);
});
