import { expect, test } from "bun:test";
import { gate, logged, startBot } from "../support/bot.ts";
import { call, delta, failure, never } from "../support/fake-model.ts";
import { badRequest, refuse, tooMany } from "../support/fake-telegram.ts";
import { until } from "../support/wait.ts";

const unfinished = (content) => ({ chunks: [delta({ content })], end: "hang" });

test("a reply is sent as entities, with link previews off and unlinkable addresses as text", async () => {
  const { chat, model } = startBot();
  model.script("**See** [plan](/tmp/plan.txt), http://my-vm:8080/x and [docs](https://docs.example/a)");
  chat.say("hi");
  const message = await chat.next();
  expect(message).toMatchObject({
    text: "See plan (/tmp/plan.txt), http://my-vm:8080/x and docs",
    entities: [
      { type: "bold", offset: 0, length: 3 },
      { type: "text_link", offset: 50, length: 4, url: "https://docs.example/a" },
    ],
    link_preview_options: { is_disabled: true },
  });
  expect(message.parse_mode).toBeUndefined();
});

test("long replies are cut between graphemes, and under 100 entities", async () => {
  const { chat, model } = startBot();
  const halves = async (reply) => {
    model.script(reply);
    chat.say("go");
    return [await chat.next(), await chat.next()];
  };
  for (const parts of [
    ["a".repeat(4095), "😀"],
    ["😀".repeat(2048), "😀".repeat(952)],
    ["a".repeat(4094), "🇳🇴"],
  ])
    expect((await halves(parts.join(""))).map(({ text }) => text)).toEqual(parts);
  expect((await halves("**word** ".repeat(150))).map(({ entities }) => entities.length)).toEqual([100, 50]);
});

test("a reply of over eight messages ends with a note, and comes whole as a file", async () => {
  const { chat, model } = startBot();
  const reply = `${"x".repeat(4000)}\n\n`.repeat(10).trim();
  model.script(reply);
  chat.say("go");
  await until(() => chat.received.length === 9);
  expect(chat.received[7].text).toContain("in the transcript");
  expect(Buffer.from(chat.received[8].document.bytes).toString()).toBe(reply);
});

test("a formatted message that is refused is sent plain, and a failed turn gets one line", async () => {
  const { chat, model, telegram } = startBot();
  telegram.before.sendMessage = ({ entities }) => entities && badRequest("ENTITY_BOUNDS_INVALID");
  model.script("**bold**", failure(402, "Insufficient credits"));
  expect(await chat.ask("one")).toBe("bold");
  expect(await chat.ask("two")).toMatch(/credit/i);
});

test("a 429 in the middle of a reply is waited out, repeats no part and delays no other chat", async () => {
  const { chat, model, telegram } = startBot({ allow: [42, 43] });
  const tries = [];
  telegram.before.sendMessage = ({ text }) => text[0] === "b" && tries.push(Date.now()) === 1 && tooMany(1);
  model.script(`${"a".repeat(4096)}b`);
  chat.say("go");
  await until(() => tries.length === 1);
  expect(await telegram.chat(43).ask("hi")).toBe("ok");
  await until(() => chat.received.length === 2);
  expect(telegram.sent.map(({ text }) => text[0])).toEqual(["a", "o", "b"]);
  expect(tries[1] - tries[0]).toBeGreaterThanOrEqual(990);
});

test("what a blocked bot could not send arrives once it is unblocked", async () => {
  const { chat, telegram, running } = startBot();
  telegram.before.sendMessage = () => refuse(403, "Forbidden: bot was blocked by the user");
  chat.say("hi");
  await logged(running, "parked");
  telegram.before.sendMessage = undefined;
  chat.setStatus("member");
  expect((await chat.next()).text).toBe("ok");
});

test("a reply streams as a draft, whose button stops the turn", async () => {
  const { chat, model, query } = startBot();
  model.script(unfinished("**Half** a reply"));
  chat.say("go");
  const draft = await until(() => chat.drafts.find(({ text }) => text === "Half a reply"));
  expect(draft).toMatchObject({ can_stop: true, entities: [{ type: "bold", offset: 0, length: 4 }] });
  chat.stopDraft({ draft_id: draft.draft_id + 1 });
  expect(await chat.ask("/sessions")).toContain("default");
  chat.stopDraft(draft);
  expect((await chat.next()).text).toBe("Stopped.");
  expect(query("SELECT status FROM runs")).toEqual([{ status: "stopped" }]);
});

test("where drafts are unknown it shows typing, and commands answer mid-turn", async () => {
  const { chat, model, telegram } = startBot();
  telegram.before.sendMessageDraft = () => refuse(404, "Not Found: method not found");
  model.script(never);
  chat.say("go");
  await until(() => telegram.callsTo("sendChatAction").some(({ action }) => action === "typing"));
  expect(await chat.ask("/usage")).toContain("Last 24 hours");
  expect(await chat.ask("/stop")).toBe("Stopped.");
});

test("after a preview's 429 of a minute, previews are skipped and one whole answer arrives", async () => {
  const { chat, model, telegram } = startBot();
  const limited = gate();
  telegram.before.sendMessageDraft = () => (limited.open(), tooMany(60));
  // The second turn lasts long enough to have earned a preview.
  model.script(
    () => limited.opened.then(() => "first answer"),
    () => Bun.sleep(400).then(() => "second answer"),
  );
  expect(await chat.ask("one")).toBe("first answer");
  expect(await chat.ask("two")).toBe("second answer");
  expect([chat.drafts.length, chat.received.length]).toEqual([1, 2]);
});

test("a message sent mid-turn steers it", async () => {
  const { chat, model, telegram, heard, query } = startBot();
  const corrected = gate();
  model.script(() => corrected.opened.then(() => call("now")), "82.5 it is");
  chat.say("bench 80x8");
  await until(() => model.requests.length === 1);
  chat.say("sorry, 82.5");
  await telegram.confirmed();
  corrected.open();
  expect((await chat.next()).text).toBe("82.5 it is");
  expect(heard()).toEqual(["bench 80x8", "sorry, 82.5"]);
  expect(query("SELECT 1 FROM runs")).toHaveLength(1);
});

test("a message in a topic is answered there, or in the chat if the topic is gone", async () => {
  const { chat, telegram } = startBot();
  telegram.before.sendMessage = ({ message_thread_id: id }) => id === 8 && badRequest("message thread not found");
  chat.say("hi", { message_thread_id: 7, reply_to_message: { message_id: 7, forum_topic_created: {} } });
  expect((await chat.next()).message_thread_id).toBe(7);
  chat.say("hi", { message_thread_id: 8 });
  expect((await chat.next()).message_thread_id).toBeUndefined();
});
