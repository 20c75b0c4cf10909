import { expect, test } from "bun:test";
import { checkBot } from "../../src/channels/chat/check.ts";
import { WireError } from "../../src/channels/chat/errors.ts";
import { Pairing } from "../../src/channels/chat/pairing.ts";
import { telegram as telegramMessenger } from "../../src/channels/telegram/index.ts";
import { loginConsent } from "../../src/features/browser/browsing.ts";
import { OWNER } from "../../src/store/users.ts";
import { startApp } from "../support/app.ts";
import { call } from "../support/fake-model.ts";
import { fakeTelegram } from "../support/fake-telegram.ts";
import { until } from "../support/wait.ts";
import { pigeon, run } from "./pigeon.ts";

/** Telegram's account 42 and Pigeon's U1 are both the owner's. `prepare` may change Pigeon before it starts. */
async function twoBots(prepare = (_loft) => {}) {
  const [loft, telegram] = [pigeon(), fakeTelegram()];
  const app = await startApp({ env: telegram.env, messengers: [telegramMessenger, loft.messenger] });
  const config = { ...app.config, PIGEON_TOKEN: "seed", PIGEON_USERS: [] };
  const pairing = new Pairing(app.store, app.clock);
  // As `athena pair` does, both codes are made before either is used.
  const [first, second] = ["telegram", "pigeon"].map((name) => pairing.codeFor(OWNER, name));
  expect(pairing.redeem(second, "telegram", { id: "7", label: "" })).toBeUndefined();
  pairing.redeem(first, "telegram", { id: "42", label: "" });
  pairing.redeem(second, "pigeon", { id: "U1", label: "" });
  prepare(loft);
  await run(app, telegramMessenger);
  await run({ ...app, config }, loft.messenger);
  return { ...app, config, loft, chat: telegram.chat(42) };
}

test("one person's messengers share a session, and a reminder goes to the one last written in", async () => {
  const { loft, chat, model, slash } = await twoBots();
  model.script(call("reminder_create", { text: "stretch", in_minutes: 5 }));
  await chat.ask("remind me to stretch");
  await loft.say("U1", "hello");
  await loft.heard(1);
  expect(model.last.text).toContain("remind me to stretch");
  await slash("/reminders run 1");
  expect((await loft.heard(2)).text).toBe("Reminder: stretch");
  expect(chat.received).toHaveLength(1);
});

test("an adapter that gives up is named by doctor and started again, and holds up no other", async () => {
  let isBroken = true;
  let tries = 0;
  const { loft, chat, config, store } = await twoBots(({ adapter }) => {
    const { listen } = adapter;
    adapter.listen = (...args) => (tries++, isBroken ? Promise.reject(new Error("the loft burnt")) : listen(...args));
  });
  expect(await chat.ask("hello")).toBe("ok");
  expect(await checkBot(loft.messenger, config, store)).toMatchObject({
    status: "failed",
    detail: expect.stringContaining("the loft burnt"),
  });
  const failed = tries;
  isBroken = false;
  await until(() => tries > failed);
  await loft.say("U1", "hello");
  expect((await loft.heard(1)).text).toBe("ok");
});

test("a send keeps its key when it is tried again, and only then counts as a repeat", async () => {
  const tries = [];
  const { loft } = await twoBots(({ adapter }) => {
    adapter.send = async (_to, _text, _keys, sending) => {
      if (tries.push(sending) === 2) throw new WireError("no answer", undefined, 1);
    };
  });
  await loft.say("U1", "one");
  await until(() => tries.length === 1);
  await loft.say("U1", "two");
  await until(() => tries.length === 3);
  expect(tries.slice(1)).toEqual([
    { ...tries[2], isRepeat: false },
    { ...tries[1], isRepeat: true },
  ]);
  expect(tries[0].key).not.toBe(tries[1].key);
});

test("another prefix begins known commands, and the bot writes them that way", async () => {
  const { loft, model } = await twoBots(({ messenger }) => (messenger.commandPrefix = "!"));
  await loft.say("U1", "!switch");
  expect((await loft.heard(1)).text).toContain("!switch NAME");
  await loft.say("U1", "!important news");
  await loft.heard(2);
  expect(model.last.text).toContain("!important news");
});

test("a task's result returns to its thread, where /new and /switch move nothing else", async () => {
  const { loft, store, delivery, session } = await twoBots();
  const thread = { channel: "pigeon", address: "U1:7" };
  await loft.say("U1:7", "hello");
  await loft.heard(1);
  const first = store.sessions.at(thread);
  await loft.say("U1:7", "/new fresh");
  await loft.say("U1:7", "/switch default");
  expect((await loft.heard(3)).text).toContain("keeps to its own");
  expect([first.name, store.sessions.at(thread).name]).toEqual(["thread-7", "fresh"]);
  expect(store.sessions.current(OWNER).id).toBe(session.id);
  delivery.post(first, { text: "result" });
  expect((await until(() => loft.sent.find(({ text }) => text === "result"))).address).toBe("U1:7");
});

test("a group gets neither a sign-in link nor a pairing code", async () => {
  const { store, clock, guest } = await startApp();
  const group = guest();
  store.db.transaction((tx) => store.users.makeGroup(tx, group.user, "family"));
  expect(() => loginConsent({ store }, { url: "https://example.com" }, group)).toThrow("never posted in a group");
  expect(() => new Pairing(store, clock).codeFor(group.user, "telegram")).toThrow("cannot be paired");
});
