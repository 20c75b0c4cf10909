// What only Discord has. The contract suite covers what all messengers share.
import { expect, test } from "bun:test";
import { loginWaitMs } from "../../src/channels/discord/gateway.ts";
import { bodyFor } from "../../src/channels/discord/outgoing.ts";
import { installation } from "../support/binary.ts";
import { logged } from "../support/bot.ts";
import { BOT, BOT_ROLE, person, refusal, TOKEN } from "../support/fake-discord.ts";
import { said } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";
import { discordStage } from "./stage.ts";

const CODE = /^[\w-]{24}$/m;
const [IDENTIFY, RESUME] = [2, 6];

/** Person 1 is the owner, and the model repeats what it hears. */
function setUp(allow = [1]) {
  const stage = discordStage({ allow });
  const athena = installation({ env: stage.env });
  athena.model.fallback = (request) => said(request.last);
  const spawn = () => athena.spawn(["discord"]);
  return {
    ...athena,
    stage,
    discord: stage.discord,
    chat: stage.direct(1),
    launch: spawn,
    async start() {
      await until(() => !stage.connected());
      const running = spawn();
      await until(stage.connected);
      return running;
    },
    heard: () => athena.model.last.messages.filter(({ role }) => role === "user").map(said),
  };
}

const reply = (place, text) => until(() => place.received.find((sent) => sent.text.includes(text)), `"${text}"`);

async function exchange(place, text, how) {
  place.say(text, how);
  await reply(place, text);
}

/** An allowed channel of a paired owner. */
async function withChannel(bot) {
  const code = CODE.exec((await bot.run(["pair"])).stdout)[0];
  bot.chat.say(code);
  await reply(bot.chat, "You are in");
  const channel = bot.stage.group("general");
  channel.command("allow");
  await until(() => channel.received.length > 0);
  return channel;
}

test("a newcomer is led from the token to the first reply", async () => {
  const { run, start, chat, discord, model } = setUp([]);
  discord.servers = [];
  const { stdout } = await run(["init", "--discord-token", TOKEN], { env: { DISCORD_BOT_TOKEN: undefined } });
  expect(stdout).toMatch(/Add the bot to a server of yours.*oauth2.*Send this code to @athena_test_bot/s);
  await start();
  chat.say(CODE.exec(stdout)[0]);
  await reply(chat, "You are in");
  await exchange(chat, "hello");
  expect(model.last.text).toContain("hello");
});

test("restarts and dropped sockets resume the session, and use no login", async () => {
  const { start, chat, discord } = setUp();
  let running = await start();
  await exchange(chat, "first");
  for (const signal of ["SIGKILL", "SIGTERM"]) {
    await running.kill(signal);
    chat.say(`after ${signal}`);
    running = await start();
    await reply(chat, `after ${signal}`);
  }
  discord.closeSockets(4000);
  await exchange(chat, "after a drop");
  expect(chat.received.length).toBe(4);
  expect([discord.sentOps(IDENTIFY).length, discord.sentOps(RESUME).length]).toEqual([1, 3]);
});

test("a lost session is made up for from history, in order, even if a page fails", async () => {
  const bot = setUp([1, 2]);
  const { chat, discord, stage } = bot;
  const running = await bot.start();
  const channel = await withChannel(bot);
  await exchange(chat, "before");
  await running.kill();
  discord.forgetSessions();
  chat.say("missed 1");
  for (let filler = 0; filler < 120; filler++)
    discord.post(chat.channel, { ...person(9), bot: true }, { content: "x" });
  chat.say("missed 2");
  stage.direct(2).say("my first words");
  const thread = channel.thread("Made meanwhile");
  thread.say("in a new thread", { mention: true });
  let pages = 0;
  discord.intercept = ({ path, query }) => {
    if (query.after && path.includes(chat.channel.id) && ++pages === 2) return refusal(500, 0, "Oops");
  };
  await bot.start();
  chat.say("live");
  await Promise.all([reply(chat, "live"), reply(stage.direct(2), "my first words"), reply(thread, "in a new thread")]);
  const texts = bot.query("SELECT * FROM messages").map((row) => JSON.stringify(row));
  const asked = texts.filter((row) => row.includes('"user"')).join();
  expect(asked.match(/before|missed \d|live/g)).toEqual(["before", "missed 1", "missed 2", "live"]);
  expect(discord.sentOps(IDENTIFY).length).toBe(2);
});

test("a message that could not be stored is replayed", async () => {
  const bot = setUp();
  await bot.start();
  const thread = (await withChannel(bot)).thread("Plans");
  let failures = 0;
  bot.discord.intercept = ({ path }) => {
    if (path.endsWith(thread.channel.id) && failures++ === 0) return refusal(502, 0, "Bad Gateway");
  };
  await exchange(thread, "still here", { mention: true });
  expect(bot.discord.sentOps(RESUME).length).toBe(1);
});

test("a socket that carries nothing is named, and replaced", async () => {
  const { start, chat, discord } = setUp();
  discord.heartbeatMs = 400;
  const running = await start();
  await exchange(chat, "first");
  discord.deadenSockets();
  await exchange(chat, "second");
  await logged(running, "Discord answers no heartbeat");
  await logged(running, "receiving again");
});

test("no crash loop can use up a day's logins", () => {
  const limit = { total: 1000, remaining: 1000, reset_after: 86_400_000 };
  expect(loginWaitMs(limit)).toBe(0);
  while ((limit.reset_after -= loginWaitMs(limit)) > 0) limit.remaining--;
  expect(limit.remaining).toBeGreaterThanOrEqual(10);
});

test("with few logins left, it waits and says so", async () => {
  const { launch, discord } = setUp();
  discord.logins.remaining = 5;
  const running = launch();
  await logged(running, "only 5 of today's logins are left");
  await running.kill("SIGTERM");
  expect(discord.frames).toEqual([]);
});

test("a refused token is named and never shown, and the bot heals", async () => {
  const { launch, run, chat, discord, stage } = setUp();
  discord.token = "another";
  const running = launch();
  await logged(running, "Discord refused DISCORD_BOT_TOKEN");
  const { stdout } = await run(["doctor"]);
  expect(stdout).toContain("Discord refused DISCORD_BOT_TOKEN");
  expect(stdout + running.stderr).not.toContain(TOKEN);
  discord.token = TOKEN;
  await until(stage.connected);
  await exchange(chat, "hello");
});

test("doctor names a missing server, permission and intent", async () => {
  const { run, discord } = setUp();
  discord.servers = [];
  expect((await run(["doctor"])).stdout).toContain(`authorize?client_id=${BOT.id}&scope=bot&permissions=274878008320`);
  discord.servers = [{ name: "Home", permissions: String((1n << 10n) | (1n << 11n) | (1n << 16n)) }];
  discord.mayReadContent = false;
  const { stdout } = await run(["doctor"]);
  expect(stdout).toContain(`In "Home", give the bot's role Attach Files, Send Messages in Threads`);
  expect(stdout).toContain("Turn on Message Content Intent");
});

test("it works without the content intent, and takes it up once it is on", async () => {
  const { start, chat, discord } = setUp();
  discord.mayReadContent = false;
  await logged(await start(), "Turn on Message Content Intent");
  await exchange(chat, "first");
  discord.mayReadContent = true;
  discord.closeSockets(4000);
  await exchange(chat, "second");
  expect(discord.sentOps(IDENTIFY).map(({ d }) => d.intents >> 15)).toEqual([0, 1]);
});

test("a rate limit is waited out, and a missing permission is named", async () => {
  const { start, chat, discord } = setUp();
  const running = await start();
  const limited = { message: "You are being rate limited.", retry_after: 2, global: false };
  const answers = [Response.json(limited, { status: 429, headers: { "retry-after": "2" } })];
  discord.intercept = ({ body }) => (body?.nonce ? answers.shift() : undefined);
  await exchange(chat, "first");
  await logged(running, "Discord's rate limit");
  answers.push(refusal(403, 50013, "Missing Permissions"));
  chat.say("second");
  await logged(running, "Missing Permissions; give the bot Send Messages");
});

test("a command from the menu is acknowledged to its sender alone, and run", async () => {
  const { start, chat, discord } = setUp();
  await start();
  await until(() => discord.commands.some(({ name }) => name === "new"));
  chat.command("new", "garden");
  await reply(chat, "garden");
  await until(() => discord.answers.length > 0);
  expect(discord.answers).toMatchObject([{ type: 4, data: { content: "/new garden", flags: 68 } }]);
});

test("a mention of the bot's role counts, and people are named", async () => {
  const bot = setUp();
  await bot.start();
  const channel = await withChannel(bot);
  channel.say(`<@&${BOT_ROLE}> ask <@${person(3).id}> now`, { mention_roles: [BOT_ROLE], mentions: [person(3)] });
  await reply(channel, "ask @User 3 now");
});

test("several files are one turn, a forward is fenced, and only a real edit is read", async () => {
  const { start, chat, discord, heard, model } = setUp();
  await start();
  const file = (name) =>
    discord.attachment({ name, mime: "text/plain; charset=utf-8", bytes: Buffer.from(`in ${name}`) });
  const message = chat.say("compare", { attachments: [file("a.txt"), file("b.txt")] });
  await reply(chat, "compare");
  expect(heard().join()).toMatch(/in a\.txt.*in b\.txt/s);
  discord.update(message, { pinned: true });
  chat.say("", { sticker_items: [{ id: "1", name: "wave", format_type: 1 }] });
  await reply(chat, "I cannot read that");
  expect(model.requests.length).toBe(1);
  discord.update(message, { content: "contrast", edited_timestamp: new Date().toISOString() });
  await reply(chat, "edited an earlier message");
  chat.say("", { message_snapshots: [{ message: { content: "/new stolen", attachments: [] } }] });
  await reply(chat, "someone else's text");
});

test("nothing in a reply is a mention", async () => {
  const { start, chat, model } = setUp();
  const text = `@everyone <@${person(2).id}> https://example.com/secret`;
  model.fallback = () => text;
  await start();
  chat.say("go");
  const { message } = await reply(chat, text);
  expect(message.content).toBe(`\\@everyone \\<@${person(2).id}> <https://example.com/secret>`);
});

test("buttons are packed into five rows, and none is there twice", () => {
  const keys = Array.from({ length: 25 }, (_, index) => [{ label: "x", data: String(index % 24) }]);
  const { components } = bodyFor({ text: "pick", entities: [] }, keys);
  expect(components.map((row) => row.components.length)).toEqual([5, 5, 5, 5, 4]);
});
