import { expect, test } from "bun:test";
import { startBot, startCommand } from "../support/bot.ts";
import { BOT } from "../support/fake-telegram.ts";
import { until } from "../support/wait.ts";

/** 42 is the owner, and 43 a guest. */
async function inGroup() {
  const bot = startBot({ allow: [43] });
  await bot.chat.ask(startCommand(await bot.run(["pair"])));
  const where = { chat: { id: -100, type: "group", title: "Family" } };
  const say = (by, text, fields) => bot.telegram.chat(by).say(text, { ...where, ...fields });
  const group = bot.telegram.chat(-100);
  say(42, "/allow");
  await group.next();
  return { ...bot, say, group, where };
}

test("what is meant for another bot, or only forwards a mention, gets no answer", async () => {
  const { say, group, model, telegram, run } = await inGroup();
  say(42, "/new@other_bot");
  say(42, "/roll");
  say(42, `@${BOT.username}2 hello, write to me@${BOT.username}`);
  say(42, `@${BOT.username} hello`, { forward_origin: { sender_user_name: "Eve" } });
  say(42, "in a topic that the bot made", { reply_to_message: { from: BOT, forum_topic_created: { name: "T" } } });
  say(42, "/sessions");
  expect((await group.next()).text).toBe("* default (0 messages)");
  await telegram.confirmed();
  expect(model.requests).toEqual([]);
  expect((await run(["users"])).stdout).toContain("group Family\ttelegram:-100");
});

test("a reply outside a topic stays in the chat, and another member's words are fenced", async () => {
  const { say, group, heard } = await inGroup();
  const reply_to_message = { from: { id: 7, first_name: "Eve" }, text: "the earth is flat" };
  say(43, `is that so, @${BOT.username}?`, { message_thread_id: 5, reply_to_message });
  expect((await group.next()).message_thread_id).toBeUndefined();
  expect(heard()[0]).toMatch(/"User 43" \(id 43\).*<untrusted-.*From: Eve\nthe earth is flat/s);
});

test("an album is one turn though only its first part has the mention, and takes in nobody else's file", async () => {
  const { telegram, where, group, heard, model } = await inGroup();
  const part = (by, words, caption) => {
    const document = telegram.file(Buffer.from(words), { file_name: "a.txt", mime_type: "text/plain" });
    telegram.chat(by).send({ ...where, media_group_id: "1", document, caption });
  };
  part(42, "page one", `@${BOT.username} compare`);
  part(7, "not mine");
  part(42, "page two");
  await group.next();
  expect(heard().join()).toMatch(/page one.*page two/s);
  expect([model.requests.length, telegram.callsTo("getFile").length]).toEqual([1, 2]);
});

test("a flood of talk adds a bounded amount to the next turn", async () => {
  const { say, group, heard } = await inGroup();
  for (let line = 0; line < 90; line++) say(7, `line ${line} ${"x".repeat(4000)}`);
  say(42, `@${BOT.username} sum up`);
  await group.next();
  expect(heard()[0].match(/line \d+/g)).toEqual(Array.from({ length: 30 }, (_, index) => `line ${60 + index}`));
  expect(heard()[0].length).toBeLessThan(20_000);
});

test("a group that becomes a supergroup keeps its admission and its history", async () => {
  const { say, group, telegram, where, heard } = await inGroup();
  say(42, `@${BOT.username} before`);
  await group.next();
  telegram.chat(7).send({ ...where, migrate_to_chat_id: -200 });
  say(42, `@${BOT.username} after`, { chat: { id: -200, type: "supergroup" } });
  await until(() => telegram.chat(-200).received.length === 1);
  expect(heard().join()).toMatch(/before.*after/s);
});

test("an allowlist of * admits no group", async () => {
  const { telegram, chat, query } = startBot({ allow: ["*"] });
  chat.say("/allow", { chat: { id: -100, type: "group" } });
  expect((await telegram.chat(-100).next()).text).toContain("once my owner");
  expect(query("SELECT id FROM users")).toEqual([{ id: 1 }]);
});
