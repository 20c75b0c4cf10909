import { expect, test } from "bun:test";
import { DAY, HOUR } from "../../src/base/clock.ts";
import { Chat } from "../../src/channels/chat/chat.ts";
import { checkBot } from "../../src/channels/chat/check.ts";
import { Door } from "../../src/channels/chat/door.ts";
import { Pairing } from "../../src/channels/chat/pairing.ts";
import { telegram as messenger } from "../../src/channels/telegram/index.ts";
import { OWNER } from "../../src/store/users.ts";
import { manualClock, startApp } from "../support/app.ts";
import { apiClient } from "../support/binary.ts";
import { botInstallation, logged, startBot, startCommand } from "../support/bot.ts";
import { never } from "../support/fake-model.ts";
import { fakeTelegram } from "../support/fake-telegram.ts";
import { until } from "../support/wait.ts";

const account = (id) => ({ id: String(id), label: "Someone" });

test("a stranger gets one reply, and costs no model call, download or row", async () => {
  const { chat, telegram, model, query } = startBot();
  const stranger = telegram.chat(7);
  expect(await stranger.ask("hello")).toContain("private bot");
  stranger.send({ document: telegram.file(Buffer.from("text")) });
  stranger.send({ voice: telegram.file(Buffer.from("ogg"), { duration: 1 }) });
  stranger.say("/new mine");
  await telegram.confirmed();
  for (const table of ["sessions", "outbox", "chat_seen", "chat_held"])
    expect(query(`SELECT 1 FROM ${table}`)).toEqual([]);
  expect(query("SELECT id FROM users")).toEqual([{ id: 1 }]);
  await chat.ask("/help");
  expect([stranger.received.length, model.requests.length, telegram.callsTo("getFile").length]).toEqual([1, 0, 0]);
});

test("a group is ignored and logged, even when an allowed user writes", async () => {
  const { chat, running, telegram, model } = startBot();
  chat.say("hello", { chat: { id: -100, type: "supergroup" } });
  await logged(running, "ignored a group");
  await chat.ask("/help");
  expect([telegram.sent.length, model.requests.length]).toEqual([1, 0]);
});

test("a first start prints a link that makes one account the owner, once", async () => {
  const { chat, running, telegram, run } = startBot({ allow: [] });
  await until(() => running.stdout.includes("t.me"));
  expect(running.stdout).toContain("█");
  const start = startCommand(running);
  expect(await telegram.chat(8).ask(start, { forward_origin: { sender_user_name: "Ann" } })).toContain("private bot");
  expect(await chat.ask(start)).toContain("You are in");
  await chat.ask("/model other/model");
  chat.say("/model");
  await chat.press(await chat.next(), "openai/gpt-6-luna");
  expect((await chat.next()).text).toContain("now openai/gpt-6-luna");
  expect(await telegram.chat(7).ask(start)).toContain("wrong, used or expired");
  expect((await run(["users"])).stdout).toContain("1\towner\tcli:local, telegram:42 (User 42)");

  expect((await run(["users", "remove", "1"])).stderr).toContain("the owner cannot be removed");
  expect((await run(["users", "remove", "telegram:42"])).stdout).toContain("Unpaired");
  expect(await chat.ask("hello")).toContain("private bot");
});

test("codes expire, and guessing is limited", async () => {
  const clock = manualClock();
  const app = await startApp({ clock });
  const [pairing, door] = [new Pairing(app.store, clock), new Door(new Chat(app, messenger))];
  const [stale, invitation] = [pairing.codeFor(OWNER, "telegram"), pairing.invite("ann")];
  clock.advance(HOUR);
  expect(door.tryCode(stale, account(1))).toBe("wrong");
  clock.advance(3 * DAY);
  expect(door.tryCode(invitation, account(1))).toBe("wrong");

  for (let guess = 0; guess < 5; guess++) expect(door.tryCode(`guess${guess}`, account(2))).toBe("wrong");
  expect(door.tryCode(pairing.codeFor(OWNER, "telegram"), account(2))).toBe("too_many");
  clock.advance(HOUR);
  expect(door.tryCode(pairing.codeFor(OWNER, "telegram"), account(2))).toBe("paired");
});

test("pairing never takes over an identity, and an identity alone lets nobody in", async () => {
  const { chat, telegram, run } = startBot();
  await run(["--user", "telegram:7", "sessions"]);
  expect(await telegram.chat(7).ask("hello")).toContain("private bot");
  await chat.ask("hello");
  const start = startCommand(await run(["pair"]));
  expect(await chat.ask(start)).toContain("already belongs to another user");
  expect(await chat.ask("/budget")).toBe("Only the owner may use /budget.");
  expect(await telegram.chat(9).ask(start)).toContain("You are in");
});

test("/link shares sessions with the API, can be undone, and takes only a name that is the user's to take", async () => {
  const { chat, telegram, run, serve } = botInstallation();
  const { api } = await serve({ args: ["start"] });
  const sessionsOf = async (name) =>
    (await api.get("/sessions", { "x-athena-user": name })).body.sessions.map((session) => session.name);
  const [owner, ann] = [telegram.chat(1), telegram.chat(2)];
  await owner.ask(startCommand(await run(["pair"])));
  await ann.ask(startCommand(await run(["users", "invite", "ann"])));
  await sessionsOf("taken");

  expect(await chat.ask("/link bob")).toContain("only a name that the owner has given you");
  expect(await ann.ask("/link bob")).toContain("only ann");
  expect(await owner.ask("/link ann")).toContain("to a guest");
  expect(await owner.ask("/link taken")).toContain("already belongs to another user");
  expect((await run(["users", "invite", "taken"])).stderr).toContain("another user has the name");
  await ann.ask("/new trip");
  for (let time = 0; time < 2; time++) expect(await ann.ask("/link ann")).toContain("Linked");
  expect(await sessionsOf("ann")).toContain("trip");
  expect(await owner.ask("/unlink ann")).toContain("no links");
  expect(await ann.ask("/unlink ann")).toBe("Unlinked ann.");
  expect(await sessionsOf("ann")).toEqual([]);

  await run(["users", "name", "telegram:42", "bob"]);
  expect(await chat.ask("/link bob")).toContain("Linked");
});

test("removing a guest ends their turn, access, tokens and grants", async () => {
  const { chat, run, serve, model, query } = botInstallation({ allow: [] });
  const { url } = await serve({ args: ["start"] });
  await chat.ask(startCommand(await run(["users", "invite", "ann"])));
  const token = (await run(["--user", "telegram:42", "token", "new"])).stdout.trim();
  const api = apiClient(url, { authorization: `Bearer ${token}` });
  await run(["users", "grant", "ann", "claude-code"]);
  expect((await run(["users", "list"])).stdout).toContain("ann\ttelegram:42 (User 42)\tclaude-code");
  expect((await run(["users", "revoke", "ann", "claude-code"])).stdout).toContain("Revoked");
  model.script(never);
  chat.say("go");
  await until(() => model.requests.length === 1);
  await run(["users", "grant", "ann", "claude-code"]);

  expect((await run(["users", "remove", "ann"])).stderr).toContain("--yes");
  expect((await api.get("/sessions")).status).toBe(200);
  expect((await run(["users", "remove", "ann", "--yes"])).code).toBe(0);
  await until(() => model.last.signal.aborted);
  expect((await api.get("/sessions")).status).toBe(401);
  expect(await chat.ask("hello")).toContain("private bot");
  expect(query("SELECT id FROM users UNION ALL SELECT id FROM messages UNION ALL SELECT user_id FROM grants")).toEqual([
    { id: 1 },
  ]);
});

test("an invitation can be withdrawn, and a listed user is not removed in vain", async () => {
  const { chat, telegram, run } = startBot();
  const start = startCommand(await run(["users", "invite", "ann"]));
  expect((await run(["users", "remove", "ann"])).stdout).toContain("Withdrew");
  expect(await telegram.chat(7).ask(start)).toContain("wrong, used or expired");
  await chat.ask("/help");
  expect((await run(["users", "remove", "telegram:42"])).stderr).toContain("ATHENA_TELEGRAM_USERS");
});

test("the check names the bot, or the refused token", async () => {
  const telegram = fakeTelegram({ allow: [42] });
  const { config, store } = await startApp({ env: telegram.env });
  expect(await checkBot(messenger, config, store)).toMatchObject({
    status: "ok",
    detail: "@athena_test_bot, open to 1 account",
  });
  telegram.token = "revoked";
  expect(await checkBot(messenger, config, store)).toMatchObject({
    status: "failed",
    detail: expect.stringContaining("@BotFather"),
  });
});
