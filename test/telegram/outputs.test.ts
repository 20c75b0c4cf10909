// These need tools of the test's own, so the bot runs in the test's process.
import { expect, test } from "bun:test";
import * as v from "valibot";
import { openBot } from "../../src/channels/chat/bot.ts";
import { telegram as messenger } from "../../src/channels/telegram/index.ts";
import { defineTool } from "../../src/engine/tools/tool.ts";
import { startApp } from "../support/app.ts";
import { gate } from "../support/bot.ts";
import { defer } from "../support/cleanup.ts";
import { call } from "../support/fake-model.ts";
import { fakeTelegram } from "../support/fake-telegram.ts";
import { noisePng } from "../support/pictures.ts";
import { until } from "../support/wait.ts";

async function botWith(definition) {
  const telegram = fakeTelegram({ allow: [42, 43] });
  const tool = defineTool({
    name: "act",
    description: "Act.",
    schema: v.strictObject({}),
    effect: "external",
    run: () => "done",
    ...definition,
  });
  const app = await startApp({ env: telegram.env, role: "telegram", tools: [tool] });
  const bot = await openBot(app, messenger, async () => {});
  void bot.start();
  defer(() => bot.stop().then(() => bot.flush()));
  const chat = telegram.chat(42);
  const act = () => (app.model.script(call("act")), chat.say("act"));
  return { ...app, telegram, chat, act };
}

test("a long card is shown whole; only its user's button runs it, and only once", async () => {
  const summary = `Send **this**: ${"word ".repeat(8000)}end`;
  let runs = 0;
  const { chat, telegram, act } = await botWith({ consent: () => ({ summary }), run: () => `run ${++runs}` });
  act();
  await until(() => chat.received.at(-1)?.text === "Waiting for your approval.");
  const parts = chat.received.slice(0, -1);
  const card = structuredClone(parts.at(-1));
  expect(parts.map(({ text }) => text).join("")).toContain(summary);
  expect(parts.filter(({ reply_markup }) => reply_markup)).toEqual([card]);

  expect((await telegram.chat(43).press(card, "Approve")).text).toContain("No such approval");
  expect((await telegram.chat(7).press(card, "Approve")).text).toContain("private");
  expect(runs).toBe(0);
  await chat.press(card, "Approve");
  expect((await chat.press(card, "Approve")).text).toContain("No such approval");
  await until(() => chat.received.at(-1).text === "ok");
  expect(runs).toBe(1);
  expect(parts.map(({ text }) => text).join("")).toEndWith(`${summary}\n\nApproved #1.`);
  expect(parts.filter(({ reply_markup }) => reply_markup)).toEqual([]);
});

test("a card can be declined, confirmed by typing but not through another's text, or always allowed", async () => {
  let runs = 0;
  const { chat, act } = await botWith({
    consent: () => ({ summary: "Act", grant: "act" }),
    run: () => `run ${++runs}`,
  });
  const nextCard = async () => (act(), (await Promise.all([chat.next(), chat.next()]))[0]);
  const declined = await nextCard();
  await chat.press(declined, "Decline");
  expect([(await chat.next()).text, declined.text]).toEqual(["ok", "Approve this?\n\nAct\n\nDeclined #1."]);

  const [confirm] = /confirm #\d+ \w+/.exec((await nextCard()).text);
  chat.say(confirm, { forward_origin: { sender_user_name: "Ann" } });
  await chat.ask("", { text: undefined, location: { latitude: 0, longitude: 0 } });
  expect(runs).toBe(0);
  await chat.ask(confirm);
  expect(runs).toBe(1);

  await chat.press(await nextCard(), "Always allow");
  await chat.next();
  act();
  expect((await chat.next()).text).toBe("ok");
  expect(runs).toBe(3);
});

test("a card that nobody answers says so after a day, and one that was deleted holds nothing up", async () => {
  const { chat, act, store, telegram } = await botWith({ consent: () => ({ summary: "Act" }) });
  const expire = async () => {
    store.db.transaction((tx) => tx.run("UPDATE approvals SET expires_at = ?", Date.now()));
    await store.sweeper.sweep();
    await until(() => store.outbox.addresses("telegram").length === 0);
  };
  act();
  const [card] = await Promise.all([chat.next(), chat.next()]);
  await expire();
  expect([card.text, card.reply_markup]).toEqual(["Approve this?\n\nAct\n\nExpired #1.", undefined]);
  act();
  const [deleted] = await Promise.all([chat.next(), chat.next()]);
  deleted.message_id = 0;
  await expire();
  expect(telegram.callsTo("editMessageText")).toHaveLength(2);
  expect(store.db.all("SELECT 1 FROM outbox UNION ALL SELECT 1 FROM chat_cards")).toEqual([]);
});

test("files arrive after the reply, and a photo that is refused arrives as a file", async () => {
  const png = async (name, height) => ({ name, mime: "image/png", bytes: await noisePng(10, height) });
  const [square, strip] = [await png("square.png", 10), await png("strip.png", 300)];
  const { chat, act } = await botWith({
    async run(_args, { sendFile }) {
      await sendFile(square, { photo: true, caption: "A square" });
      await sendFile(strip, { photo: true, caption: "c".repeat(1025) });
      await sendFile({ name: "empty.txt", mime: "text/plain", bytes: new Uint8Array() });
      return "sent";
    },
  });
  act();
  await until(() => chat.received.length === 5);
  expect(chat.received).toMatchObject([
    { text: "ok" },
    { photo: { bytes: square.bytes }, caption: "A square" },
    { document: { name: "strip.png", bytes: strip.bytes } },
    { text: "c".repeat(1025) },
    { text: "I could not send empty.txt: it is empty." },
  ]);
});

test("the draft shows which tool is at work", async () => {
  const finish = gate();
  const { chat, act } = await botWith({ run: (_args, { progress }) => (progress("page 2"), finish.opened) });
  act();
  await until(() => chat.drafts.some(({ text }) => text === "Using act… page 2"));
  finish.open("done");
  expect((await chat.next()).text).toBe("ok");
});

test("unprompted output has buttons of any length, and goes only to an account that is allowed in", async () => {
  const { chat, telegram, engine, store, peers } = await botWith({});
  const post = (externalId, what) =>
    engine.delivery.post(store.sessions.current(store.users.findOrCreate({ transport: "telegram", externalId })), what);
  const name = "long ".repeat(20).trim();
  post("7", { text: "Private" });
  post("42", { text: "Reminder: *water*", buttons: [{ label: "Go", command: `/new ${name}` }] });
  const reminder = await chat.next();
  expect(reminder.text).toBe("Reminder: *water*");
  await chat.press(reminder, "Go");
  expect((await chat.next()).text).toContain(name);
  expect(telegram.chat(7).received).toEqual([]);
  const status = await peers.ask(peers.id, "telegram.status", undefined, new AbortController().signal);
  expect(status).toEqual({ bot: "athena_test_bot", lastPollAt: expect.any(Number) });
});
