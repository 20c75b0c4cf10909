import { expect, test } from "bun:test";
import { botInstallation, gate, logged, startBot, startCommand } from "../support/bot.ts";
import { never } from "../support/fake-model.ts";
import { BOT_TOKEN, fakeTelegram, refuse } from "../support/fake-telegram.ts";
import { until } from "../support/wait.ts";

test("missing or half-made settings stop it before a database is made", async () => {
  const { run, database } = botInstallation();
  for (const [env, complaint] of [
    [{ TELEGRAM_BOT_TOKEN: undefined }, "TELEGRAM_BOT_TOKEN"],
    [{ OPENROUTER_API_KEY: undefined }, "OPENROUTER_API_KEY"],
    [{ CLOUDFLARE_ACCOUNT_ID: "account" }, "CLOUDFLARE_API_TOKEN"],
  ])
    expect(await run(["telegram"], { env })).toMatchObject({ code: 1, stderr: expect.stringContaining(complaint) });
  expect(await Bun.file(database).exists()).toBe(false);
});

test("what was sent while it was down is handled in order, with its own time and session", async () => {
  const { chat, start, query, model, telegram } = botInstallation();
  const at = (time) => ({ date: Date.parse(`2026-12-31T${time}Z`) / 1000 });
  chat.say("one", at("08:00"));
  chat.say("two", at("09:30"));
  chat.say("three", at("11:45"));
  start();
  await until(() => model.last?.text.includes("three"));
  expect(model.last.messages.filter(({ role }) => role === "user").map(({ content }) => content)).toEqual([
    "[Thu 2026-12-31 08:00 UTC]\none\n\n[Thu 2026-12-31 09:30 UTC]\ntwo\n\n[Thu 2026-12-31 11:45 UTC]\nthree",
  ]);
  chat.send({ caption: "old", document: telegram.file(Buffer.from("text")) });
  chat.say("/new next");
  chat.say("new");
  const sql =
    "SELECT name FROM messages JOIN sessions ON sessions.id = session_id WHERE content IN ('old', 'new') ORDER BY messages.id";
  await until(() => query(sql).length === 2);
  expect(query(sql)).toEqual([{ name: "default" }, { name: "next" }]);
});

test("a redelivery after a kill has no effect", async () => {
  const { chat, start, telegram, model, query } = botInstallation();
  telegram.before.getUpdates = ({ offset }) => offset && never();
  chat.say("/new");
  chat.say("hello");
  const first = start();
  await until(() => chat.received.length === 2 && query("SELECT 1 FROM outbox").length === 0);
  await first.kill();
  expect(telegram.queue).toHaveLength(2);
  telegram.before.getUpdates = undefined;
  start();
  await telegram.confirmed();
  chat.say("/sessions");
  await until(() => chat.received.length === 3);
  expect(chat.received[2].text).toBe("* chat-2 (2 messages)\n- default (0 messages)");
  expect(model.requests).toHaveLength(1);
});

test("a kill during a download, a turn or a send loses nothing", async () => {
  const { chat, start, telegram, model, heard } = botInstallation();
  const killAt = async (reached) => {
    const running = start();
    await until(reached);
    await telegram.confirmed();
    await running.kill();
  };
  const once = (method) => () => telegram.callsTo(method).length === 1 && never();
  Object.assign(telegram.before, { download: once("download"), sendMessage: once("sendMessage") });
  model.script(never, "got it");
  chat.send({ document: telegram.file(Buffer.from("text"), { file_name: "a.txt" }) });
  await killAt(() => telegram.callsTo("download").length === 1);
  await killAt(() => model.requests.length === 1);
  await killAt(() => telegram.callsTo("sendMessage").length === 1);
  start();
  expect((await chat.next()).text).toBe("got it");
  expect(heard()).toEqual([expect.stringMatching(/\[Attached: "a\.txt".*web_fetch/s)]);
});

test("a command that a kill cut short is owned up to, and not run again", async () => {
  const { chat, start, model, run, query } = botInstallation({ allow: [] });
  const checking = gate();
  model.routes["/key"] = () => (checking.open(), never());
  const running = start();
  await chat.ask(startCommand(await run(["pair"])));
  chat.say("/model other/model");
  await checking.opened;
  await running.kill();
  start();
  await until(() => chat.received.at(-1).text.includes("restarted during /model"));
  expect(query("SELECT 1 FROM settings WHERE name = 'model'")).toEqual([]);
});

test("nothing is skipped when ids start lower, or the token changes", async () => {
  const { chat, telegram, running, start } = startBot();
  expect(await chat.ask("one")).toBe("ok");
  await telegram.confirmed();
  // The end of a quiet poll, as happens many times in an idle week.
  telegram.push({ poll: {} });
  await until(() => telegram.callsTo("getUpdates").at(-1).offset === undefined);
  telegram.nextUpdateId = 1000;
  expect(await chat.ask("two")).toBe("ok");
  await running.kill();

  const other = fakeTelegram({ allow: [42], token: "654321:another-bot-token-0123456789" });
  other.nextUpdateId = 5;
  const newChat = other.chat(42);
  newChat.say("three");
  start({ env: other.env });
  await until(() => newChat.received.length > 0 && other.queue.length === 0);
  expect(newChat.received.at(-1).text).toBe("ok");
});

test.each([
  [() => refuse(409, "Conflict: terminated by other getUpdates request"), "another program polls"],
  [() => refuse(409, "Conflict: can't use getUpdates method while webhook is active"), "so it was removed"],
  [() => new Response("<html>Bad Gateway</html>", { status: 502 }), "Telegram may be down"],
  [() => refuse(401, "Unauthorized"), "refused TELEGRAM_BOT_TOKEN"],
])("a failed poll is named in the log and heals: %#", async (answer, named) => {
  const { chat, start, telegram } = botInstallation();
  telegram.before.getUpdates = () => telegram.callsTo("getUpdates").length === 1 && answer();
  const running = start();
  expect(await chat.ask("hi")).toBe("ok");
  await logged(running, named);
  await logged(running, "polling works again");
});

test("an error that holds the URL leaves the token in no log, file or message", async () => {
  const { chat, telegram, running, home, run } = startBot({
    env: { ATHENA_LOG: "debug", ATHENA_TELEMETRY_DIR: "spans" },
  });
  const inCircles = (method) => () => Response.redirect(`/bot${BOT_TOKEN}/${method}`, 307);
  telegram.before.getMe = () => telegram.callsTo("getMe").length > 1 && inCircles("getMe")();
  telegram.before.sendMessage = () => refuse(400, `Bad Request: cannot serve /bot${BOT_TOKEN}/sendMessage`);
  chat.say("hi");
  await logged(running, "cannot serve /bot[secret]");
  const paired = await run(["pair"]);
  expect(paired.stderr).toContain("cannot reach Telegram");
  await running.kill("SIGTERM");
  const files = await Promise.all(
    [...new Bun.Glob("**").scanSync({ cwd: home, absolute: true })].map((path) => Bun.file(path).text()),
  );
  expect([running.stderr, running.stdout, paired.stderr, ...files].join()).not.toContain(BOT_TOKEN);
});

test("on SIGTERM it lets a turn reply, and leaves later messages with Telegram", async () => {
  const { chat, model, running, telegram } = startBot();
  const finish = gate();
  model.script(() => finish.opened.then(() => "done"));
  chat.say("go");
  await until(() => model.requests.length === 1);
  running.child.kill("SIGTERM");
  await logged(running, "stopping");
  const later = chat.say("later");
  finish.open();
  expect(await running.exited).toBe(0);
  expect(chat.received.map(({ text }) => text)).toEqual(["done"]);
  expect(telegram.queue.at(-1).message).toBe(later);
});

test("`start` runs the API, and the bot only if it has a token", async () => {
  const { chat, serve, telegram } = botInstallation();
  const alone = await serve({ args: ["start"], env: { TELEGRAM_BOT_TOKEN: undefined } });
  expect((await alone.api.get("/health")).status).toBe(200);
  expect(telegram.calls).toEqual([]);
  const both = await serve({ args: ["start"] });
  expect((await both.api.get("/health")).status).toBe(200);
  expect(await chat.ask("hi")).toBe("ok");
});
