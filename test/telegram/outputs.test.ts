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
  const act = () => (app.model.script(call("act"), "asked"), chat.say("act"));
  return { ...app, telegram, chat, act };
}

test("a long card is shown whole; only its user's button runs it, and only once", async () => {
  const summary = `Send **this**: ${"word ".repeat(8000)}end`;
  let runs = 0;
  const { chat, telegram, act } = await botWith({ consent: () => ({ summary }), run: () => `run ${++runs}` });
  act();
  await until(() => chat.received.at(-1)?.text === "asked");
  const parts = chat.received.slice(0, -1);
  const card = parts.at(-1);
  expect(parts.map(({ text }) => text).join("")).toContain(summary);
  expect(parts.filter(({ reply_markup }) => reply_markup)).toEqual([card]);

  expect((await telegram.chat(43).press(card, "Approve")).text).toContain("No such approval");
  expect((await telegram.chat(7).press(card, "Approve")).text).toContain("private");
  expect(runs).toBe(0);
  await chat.press(card, "Approve");
  expect((await chat.press(card, "Approve")).text).toContain("No such approval");
  await until(() => chat.received.at(-1).text === "ok");
  expect(runs).toBe(1);
  expect(telegram.callsTo("editMessageReplyMarkup")).toMatchObject([{ message_id: card.message_id }]);
});

test("a card can be declined, confirmed by typing but not through another's text, or always allowed", async () => {
  let runs = 0;
  const { chat, act } = await botWith({
    consent: () => ({ summary: "Act", grant: "act" }),
    run: () => `run ${++runs}`,
  });
  const nextCard = async () => (act(), (await Promise.all([chat.next(), chat.next()]))[0]);
  await chat.press(await nextCard(), "Decline");
  expect((await chat.next()).text).toBe("Declined #1.");

  const [confirm] = /confirm #\d+ \w+/.exec((await nextCard()).text);
  chat.say(confirm, { forward_origin: { sender_user_name: "Ann" } });
  await chat.ask("", { text: undefined, location: { latitude: 0, longitude: 0 } });
  expect(runs).toBe(0);
  await chat.ask(confirm);
  expect(runs).toBe(1);

  await chat.press(await nextCard(), "Always allow");
  await Promise.all([chat.next(), chat.next()]);
  act();
  expect((await chat.next()).text).toBe("asked");
  expect(runs).toBe(3);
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
    { text: "asked" },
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
  expect((await chat.next()).text).toBe("asked");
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
