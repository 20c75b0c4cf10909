// A second messenger, with no line of Telegram's, and Telegram's rows from before there was a seam.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import { systemClock } from "../../src/base/clock.ts";
import { checkBot } from "../../src/channels/chat/check.ts";
import { Pairing } from "../../src/channels/chat/pairing.ts";
import { telegram as telegramMessenger } from "../../src/channels/telegram/index.ts";
import { MIGRATIONS } from "../../src/migrations.ts";
import { openDatabase } from "../../src/store/open.ts";
import { OWNER } from "../../src/store/users.ts";
import { pigeon, run } from "../chat/pigeon.ts";
import { manualClock, startApp } from "../support/app.ts";
import { tempDir } from "../support/cleanup.ts";
import { call } from "../support/fake-model.ts";
import { fakeTelegram } from "../support/fake-telegram.ts";

test("a second messenger pairs, chats and gets a reminder", async () => {
  const { messenger, say, sent, heard } = pigeon();
  const clock = manualClock();
  const app = await startApp({ clock, messengers: [telegramMessenger, messenger] });
  const config = { ...app.config, PIGEON_TOKEN: "seed", PIGEON_USERS: [] };
  await run({ ...app, config }, messenger);

  await say("U1", "hello");
  expect((await heard(1)).text).toContain("Your Pigeon id is U1.");
  expect(app.model.requests).toEqual([]);

  await say("U1", `/start ${new Pairing(app.store, clock).codeFor(OWNER, "pigeon")}`);
  expect((await heard(2)).text).toContain("You are in.");
  expect((await checkBot(messenger, config, app.store)).detail).toBe("@loft, open to 1 account");
  expect(new Pairing(app.store, clock).has("telegram", "U1")).toBe(false);

  const reply = "word ".repeat(20).trim();
  app.model.script(call("reminder_create", { text: "stretch", in_minutes: 5 }), reply);
  await say("U1", "remind me to stretch", "sent twice");
  await say("U1", "remind me to stretch", "sent twice");
  await heard(4);
  expect(sent.slice(2).map(({ text }) => text)).toEqual([reply.slice(0, 80), reply.slice(80)]);
  expect(app.entries().filter(({ role }) => role === "user")).toHaveLength(1);

  // Another process fires it, and the one that announced the channel sends it.
  clock.advance(5 * 60_000);
  await startApp({ home: app.home, model: app.model, clock, messengers: [messenger], background: true });
  expect(await heard(5)).toMatchObject({ address: "U1", text: "Reminder: stretch", keys: expect.any(Array) });
});

test("pairings, held messages, seen updates, commands and buttons of format 2 still work", async () => {
  const [home, telegram] = [tempDir(), fakeTelegram()];
  const chat = telegram.chat(42);
  chat.say("taken before");
  const digest = (text) => Bun.SHA256.hash(text, "base64url");
  const name = "long ".repeat(20).trim();
  const held = { chat: { id: 42, type: "private" }, date: 1, text: "held before" };
  openDatabase(join(home, "agent.db"), join(home, "backups"), MIGRATIONS.slice(0, 2)).close();
  const old = new Database(join(home, "agent.db"));
  old.run(`INSERT INTO users (id, created_at) VALUES (1, 0);
    INSERT INTO identities (transport, external_id, user_id, created_at) VALUES ('telegram', '42', 1, 0);
    INSERT INTO sessions (id, user_id, kind, name, created_at, updated_at) VALUES ('s', 1, 'chat', 'default', 0, 0);
    INSERT INTO telegram_accounts VALUES (42, 1, '@ann');
    INSERT INTO telegram_commands (address, name) VALUES ('42', 'compact')`);
  old.run("INSERT INTO telegram_seen VALUES (?, ?)", [digest(JSON.stringify(telegram.queue[0])), Date.now()]);
  old.run("INSERT INTO telegram_held VALUES (7, '42', 's', ?, 0)", [JSON.stringify(held)]);
  old.run("INSERT INTO telegram_buttons VALUES (?, ?)", [digest(`/new ${name}`), `/new ${name}`]);
  old.close();

  const app = await startApp({ home, env: telegram.env });
  await run(app, telegramMessenger);
  expect(new Pairing(app.store, systemClock).accounts("telegram")).toEqual([{ id: "42", label: "@ann", userId: 1 }]);
  expect((await chat.next()).text).toContain("restarted during /compact");
  const reply = await chat.next();
  await telegram.confirmed();
  expect(
    app
      .entries()
      .map(({ content }) => content)
      .filter(Boolean),
  ).toEqual(["held before", "ok"]);
  const reply_markup = { inline_keyboard: [[{ text: "Go", callback_data: digest(`/new ${name}`) }]] };
  await chat.press({ ...reply, reply_markup }, "Go");
  expect((await chat.next()).text).toContain(name);
});
