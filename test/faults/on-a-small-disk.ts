// `fullDisk` in outages.ts runs these where SMALL_DISK is a tmpfs of a few megabytes.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freeBytes } from "../../src/base/files.ts";
import { clientOf } from "../shares/greedy.ts";
import { installation } from "../support/binary.ts";
import { logged } from "../support/bot.ts";
import { defer } from "../support/cleanup.ts";
import { fakeTelegram } from "../support/fake-telegram.ts";
import { testBackend } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";

function onSmallDisk(env) {
  const home = mkdtempSync(join(process.env.SMALL_DISK, "home-"));
  defer(() => rmSync(home, { recursive: true }));
  const ballast = join(home, "ballast");
  const athena = installation({ home, env });
  return {
    ...athena,
    fill() {
      const { blocks, bsize } = statfsSync(home);
      expect(() => writeFileSync(ballast, new Uint8Array(blocks * bsize))).toThrow("ENOSPC");
    },
    free: () => rmSync(ballast),
    transcript: () => athena.query("SELECT content FROM messages WHERE role != 'marker'").map(({ content }) => content),
  };
}

function botOnSmallDisk() {
  const telegram = fakeTelegram({ allow: [42] });
  const athena = onSmallDisk(telegram.env);
  return { ...athena, telegram, chat: telegram.chat(42), running: athena.spawn(["telegram"]) };
}

test("serve refuses new messages, still reads, and keeps the reply that it paid for", async () => {
  const { serve, model, fill, free, transcript } = onSmallDisk();
  const { api } = await serve();
  const id = await api.newSession();
  model.script(() => (fill(), "paid for"));
  for (const text of ["in flight", "refused"]) {
    const { status, body } = await api.say(id, text);
    expect([status, body.error.message]).toEqual([500, expect.stringContaining("the disk is full")]);
  }
  expect(await api.messages(id)).toHaveLength(1);
  free();
  expect((await api.say(id, "later")).body.reply).toBe("ok");
  expect(transcript()).toEqual(["in flight", "paid for", "later", "ok"]);
  expect(model.requests).toHaveLength(2);
});

test("serve refuses a file that would leave no room to erase it, and carries on", async () => {
  const { serve, query } = onSmallDisk();
  const { api } = await serve();
  const id = await api.newSession();
  const files = [{ name: "a.bin", data: randomBytes(9 * 2 ** 20).toBase64() }];
  const { body } = await api.post(`/sessions/${id}/inputs`, { text: "see", files });
  expect(body.error.message).toContain("the disk is too full for this file");
  expect(query("SELECT 1 FROM blobs")).toEqual([]);
  expect((await api.say(id, "later")).body.reply).toBe("ok");
});

test("guests' files and workspaces stop short of the end of the disk, and the owner is answered", async () => {
  const { serve, home, free } = onSmallDisk();
  const server = await serve();
  const guest = clientOf(server, "greedy");
  const [theirs, mine] = [await guest.newSession(), await server.api.newSession()];
  const { start } = testBackend({ ATHENA_HOME: home });
  const leave = (kilobytes) => {
    writeFileSync(join(home, "ballast"), "");
    writeFileSync(join(home, "ballast"), new Uint8Array(freeBytes(home) - kilobytes * 1024));
  };
  leave(750);
  const files = [{ name: "a.bin", data: randomBytes(1000).toBase64() }];
  const { status, body } = await guest.post(`/sessions/${theirs}/inputs`, { text: "see", files });
  expect([status, body.error.message]).toEqual([429, expect.stringContaining("the disk is too full")]);
  expect(await (await start()).says("echo words > notes")).toContain("File too large");
  expect((await server.api.post(`/sessions/${mine}/inputs`, { text: "see", files })).status).toBe(202);
  await until(async () => (await server.api.messages(mine)).length === 2);
  leave(200);
  expect((await guest.say(theirs, "hi")).body.error.message).toContain("kept for the owner");
  expect((await server.api.say(mine, "hi")).body.reply).toBe("ok");
  free();
  expect((await guest.say(theirs, "hi")).body.reply).toBe("ok");
});

test("the bot refuses a guest's file that does not fit, and goes on answering", async () => {
  const { telegram, chat } = botOnSmallDisk();
  chat.send({ document: telegram.file(randomBytes(9 * 2 ** 20), { file_name: "a.bin" }) });
  expect((await chat.next()).text).toContain("too full for this file");
  expect(await chat.ask("hi")).toBe("ok");
});

test("the bot holds a file of the owner's that does not fit, and still stops when told", async () => {
  const { telegram, chat, running, query, run } = botOnSmallDisk();
  await run(["users"]);
  query(
    "INSERT OR REPLACE INTO identities (transport, external_id, user_id, created_at) VALUES ('telegram', '42', 1, 0)",
  );
  chat.send({ document: telegram.file(randomBytes(9 * 2 ** 20), { file_name: "a.bin" }) });
  await logged(running, "too full for this file");
  expect(await running.kill("SIGTERM")).toBe(0);
  expect(query("SELECT 1 FROM chat_held")).toHaveLength(1);
});

test("a reminder that falls due meanwhile fires once there is room", async () => {
  const { serve, fill, free, query, transcript } = onSmallDisk();
  const [server, other] = [await serve(), await serve()];
  // Both schedulers are asleep by the time these are answered, and the death of one wakes the other.
  await Promise.all([server.api.get("/health"), other.api.get("/health")]);
  query(
    "INSERT INTO reminders (user_id, kind, text, status, next_run_at, created_at, updated_at) VALUES (1, 'notify', 'stretch', 'active', ?, 0, 0)",
    Date.now(),
  );
  fill();
  await other.kill();
  await logged(server, "due reminders cannot be fired yet");
  free();
  await until(() => transcript().length > 0);
  expect(transcript()).toEqual(["Reminder: stretch"]);
});

test.each([
  ["a reply", "short", 1],
  ["a reply in two parts", "word ".repeat(1000), 2],
])("the bot sends %s once, and leaves new messages with Telegram", async (_name, reply, parts) => {
  const { model, telegram, chat, running, fill, free } = botOnSmallDisk();
  model.script(reply);
  telegram.before.sendMessage = () => {
    delete telegram.before.sendMessage;
    fill();
  };
  chat.say("first");
  await logged(running, "the disk is full");
  chat.say("second");
  await logged(running, "polling failed");
  expect(telegram.queue).toHaveLength(1);
  free();
  await until(() => chat.received.at(-1).text === "ok");
  expect(chat.received).toHaveLength(parts + 1);
});

test("a command that Telegram hands over again and again is not paid for each time", async () => {
  const { model, telegram, chat, fill, free } = botOnSmallDisk();
  for (const text of ["one", "two", "three"]) await chat.ask(`${text} `.repeat(200));
  await telegram.confirmed();
  fill();
  const [polls, calls] = [telegram.callsTo("getUpdates").length, model.requests.length];
  chat.say("/compact");
  await until(() => telegram.callsTo("getUpdates").length >= polls + 3);
  expect(model.requests.length - calls).toBeLessThanOrEqual(1);
  free();
  expect((await chat.next()).text).toStartWith("Summarised");
});

test("the REPL says why, and carries on once there is room", async () => {
  const { terminal, run, fill, free, transcript } = onSmallDisk();
  const repl = terminal([]);
  await repl.sees("> ");
  fill();
  repl.type("refused\r");
  await repl.sees("error: the disk is full");
  expect(await run(["default", "hi"])).toMatchObject({ code: 1, stderr: expect.stringMatching(/^error: .*full.*\n$/) });
  free();
  repl.type("later\r");
  await until(() => transcript().length === 2);
  expect(transcript()).toEqual(["later", "ok"]);
});
