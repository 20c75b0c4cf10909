// What is Slack's own, through the compiled binary. What every messenger does is in the contract.
import { expect, test } from "bun:test";
import { MANIFEST } from "../../src/channels/slack/manifest.ts";
import { Socket } from "../../src/channels/slack/socket.ts";
import { installation } from "../support/binary.ts";
import { gate, logged } from "../support/bot.ts";
import { defer } from "../support/cleanup.ts";
import { said } from "../support/fake-model.ts";
import { APP_TOKEN, BOT, BOT_TOKEN, refuse, tooMany } from "../support/fake-slack.ts";
import { until } from "../support/wait.ts";
import { person, slackStage } from "./stage.ts";

function slackInstallation({ allow = [1] } = {}) {
  const stage = slackStage({ allow });
  const athena = installation({ env: stage.env });
  const start = async () => {
    const running = athena.spawn(["slack"]);
    await until(stage.settled);
    return running;
  };
  const stop = async (running) => (await running.kill("SIGTERM"), until(() => !stage.connected()));
  return { ...athena, stage, slack: stage.slack, chat: stage.direct(1), start, stop };
}

/** Does something, and gives the next message that the bot sends to that place. */
async function after(place, act) {
  const count = place.received.length;
  act();
  return until(() => place.received[count], "an answer");
}
const ask = (place, ...message) => after(place, () => place.say(...message));
const told = (model) => JSON.stringify(model.last.messages.slice(1));

test("a newcomer sets it up, and may send the code before the bot first runs", async () => {
  const stage = slackStage();
  const athena = installation({ env: { SLACK_API_URL: stage.env.SLACK_API_URL } });
  const { stdout, code } = await athena.run(["init", "--slack-app-token", APP_TOKEN, "--slack-bot-token", BOT_TOKEN]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("under Apps")]);
  const chat = stage.direct(1);
  chat.say(/\b[A-Za-z\d]{24}\b/.exec(stdout)[0]);
  athena.spawn(["slack"]);
  expect((await until(() => chat.received[0])).text).toContain("!help");
  expect((await ask(chat, "hello")).text).toBe("ok");
  expect((await athena.run(["doctor"])).stdout).toMatch(/Slack.*@athena, open to 1 account/);
});

test("the manual has the manifest that `athena init` links to", async () => {
  const manual = await Bun.file(`${import.meta.dir}/../../docs/slack.md`).text();
  expect(JSON.parse(/```json\n(.*?)```/s.exec(manual)[1])).toEqual(MANIFEST);
});

test("commands come as /athena, with a ! or after a space, and a button of theirs works", async () => {
  const { slack, chat, start, model } = slackInstallation();
  await start();
  expect((await after(chat, () => slack.command(chat.channel, person(1), ""))).text).toContain("personal agent");
  expect((await after(chat, () => slack.command("DWITHOTHER", person(1), "new trip"))).text).toContain("trip");
  expect((await ask(chat, " /new work")).text).toContain("work");
  const sessions = await ask(chat, "!sessions");
  const label = sessions.buttons.find((each) => each.includes("trip"));
  expect((await after(chat, () => chat.press(sessions, label))).text).toContain("trip");
  expect(model.requests).toEqual([]);
});

test("the model reads names, edits, all of a message's files, and what a thread is under", async () => {
  const { slack, chat, start, model } = slackInstallation();
  await start();
  model.script(`${"long ".repeat(200)}ending`);
  let message;
  const reply = await after(chat, () => (message = slack.add(chat.channel, { user: person(1), text: "ask <@U0002>" })));
  expect(said(model.last.last)).toBe("ask @User 2");
  await after(chat, () => slack.edit(chat.channel, message, "ask nobody"));
  expect(told(model)).toMatch(/edited an earlier message.*ask nobody/);

  const files = ["one", "two"].map((name) =>
    slack.file(Buffer.from(`file ${name}`), { name: `${name}.txt`, mimetype: "text/plain" }),
  );
  await after(chat, () => slack.add(chat.channel, { user: person(1), subtype: "file_share", text: "compare", files }));
  expect(JSON.stringify(model.last.last)).toMatch(/file one.*file two/);

  await ask(chat.under(reply), "why?");
  expect(told(model)).toMatch(/In reply to your earlier message.*ending/);
  expect(told(model)).not.toContain("compare");
  expect(model.requests).toHaveLength(4);
});

test("a voice clip is transcribed, even one that is labelled as a video", async () => {
  const { slack, chat, start, model } = slackInstallation();
  await start();
  let audio;
  model.routes["/audio/transcriptions"] = async (request) => {
    audio = await (await request.formData()).get("file").text();
    return Response.json({ text: "buy milk" });
  };
  const clip = slack.file(Buffer.from("sound"), { name: "clip.mp4", mimetype: "video/mp4", subtype: "slack_audio" });
  await after(chat, () => slack.add(chat.channel, { user: person(1), subtype: "file_share", files: [clip] }));
  expect([audio, told(model)]).toEqual(["sound", expect.stringContaining("buy milk")]);
});

test("the token goes to no other host, whether a file is kept there or redirected there", async () => {
  const { slack, chat, start } = slackInstallation();
  const tokens = [];
  const other = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ headers }) => (tokens.push(headers.get("authorization")), new Response("text")),
  });
  defer(() => other.stop(true));
  await start();
  const share = (fields) => {
    const files = [slack.file(Buffer.from("text"), { name: "a.txt", mimetype: "text/plain", ...fields })];
    return after(chat, () => slack.add(chat.channel, { user: person(1), subtype: "file_share", files }));
  };
  expect((await share({ url_private: other.url.href })).text).toContain("upload the file itself");
  expect(tokens).toEqual([]);
  slack.before.download = () => Response.redirect(other.url.href);
  expect((await share()).text).toBe("ok");
  expect(tokens).toEqual([null]);
  slack.before.download = () => new Response("<h1>Sign in</h1>", { headers: { "content-type": "text/html" } });
  expect((await share()).text).toContain("could not download");
});

test("an event is acknowledged only once it is stored, taken once, and not held up by rubbish", async () => {
  const { slack, stage, chat, start, model, query } = slackInstallation();
  await start();
  const name = gate();
  slack.before["users.info"] = () => name.opened;
  for (const rubbish of ["{", "null", { type: "new_kind" }]) slack.frame(rubbish);
  slack.event({ type: "message", subtype: "channel_join", channel: chat.channel, user: person(1), ts: "1.1" });
  chat.say("hello");
  await until(() => slack.callsTo("users.info").length > 0 && slack.unacknowledged.size === 1);
  const [frame] = slack.unacknowledged.values();
  expect(query("SELECT * FROM chat_seen")).toEqual([]);
  name.open();
  await until(stage.settled);
  expect(query("SELECT * FROM chat_seen")).toHaveLength(1);
  slack.event(frame.payload.event);
  await until(() => stage.settled() && chat.received.length > 0);
  await ask(chat, "!help");
  expect(model.requests).toHaveLength(1);
});

test("a post that arrived although its answer failed is not repeated, and one that was limited is", async () => {
  const { slack, chat, start } = slackInstallation();
  const running = await start();
  const [failures, limits] = [[new Response("", { status: 500 })], [tooMany(0)]];
  slack.before["chat.postMessage"] = () => limits.shift();
  slack.after["chat.postMessage"] = () => failures.shift();
  await ask(chat, "hello");
  await ask(chat, "!help");
  expect(chat.received.map(({ text }) => text)).toEqual(["ok", expect.stringContaining("personal agent")]);
  expect(running.stderr).toContain("rate limit for chat.postMessage");
});

test("downtime is caught up in order, over pages, threads and a rate limit, before what comes live", async () => {
  const { slack, stage, chat, start, stop, spawn, model } = slackInstallation({ allow: [1, 2] });
  let running = await start();
  const old = chat.under(await ask(chat, "hello"));
  await ask(old, "in a thread");
  const fresh = chat.under(await ask(chat, "hello again"));
  await stop(running);

  const words = ["first", "second", "third", "fourth"];
  for (const word of words) chat.say(word);
  old.say("far up");
  fresh.say("new thread");
  stage.direct(2).say("never wrote before");
  slack.pageSize = 2;
  const limits = [tooMany(0)];
  slack.before["conversations.history"] = ({ cursor }) => {
    if (cursor && limits.length > 0) return (chat.say("live"), limits.shift());
    return undefined;
  };
  running = spawn(["slack"]);
  await until(() => old.received.length === 2 && fresh.received.length === 1 && stage.direct(2).received.length === 1);
  const heard = await until(() => model.requests.find(({ text }) => /fourth.*live/s.test(text)));
  expect(JSON.stringify(heard.messages.slice(1)).match(/first|second|third|fourth|live/g)).toEqual([...words, "live"]);
  expect(running.stderr).toContain("rate limit for conversations.history");
});

test("a message that Slack delivers late is taken, and does not move its chat's position back", async () => {
  const { slack, chat, start, query } = slackInstallation();
  await start();
  let newest;
  await after(chat, () => (newest = chat.say("on time")));
  await after(chat, () =>
    slack.event({ ...newest, channel: chat.channel, text: "late", ts: (newest.ts - 1).toFixed(6) }),
  );
  expect(query("SELECT position FROM chat_positions")).toEqual([{ position: newest.ts }]);
});

test("a new installation does not answer what an earlier one did", async () => {
  const { slack, chat, start, model } = slackInstallation();
  chat.say("answered before");
  slack.add(chat.channel, { user: BOT, text: "done" });
  await after(chat, () => (chat.say("still open"), void start()));
  expect([model.requests.length, told(model)]).toEqual([1, expect.not.stringContaining("answered before")]);
});

test("a socket that is renewed, cut or switched off is opened again, and nothing said meanwhile is lost", async () => {
  const { slack, chat, start } = slackInstallation();
  const running = await start();
  const disconnect = (reason) => () => slack.frame({ type: "disconnect", reason });
  for (const end of [disconnect("refresh_requested"), slack.hangUp, disconnect("link_disabled")]) {
    slack.before["apps.connections.open"] = () => void chat.say("meanwhile");
    expect((await after(chat, end)).text).toBe("ok");
  }
  expect(running.stderr).toMatch(/socket closed.*works again.*Socket Mode is off/s);
  expect(running.stderr).not.toContain("secret-ticket");
});

test("a socket that answers no ping is given up", async () => {
  const accept = (request) => {
    const key = /Sec-WebSocket-Key: (\S+)/i.exec(request)[1];
    return Bun.SHA1.hash(`${key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`, "base64");
  };
  const data = (socket, bytes) => {
    const head = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade";
    if (String(bytes).startsWith("GET")) socket.write(`${head}\r\nSec-WebSocket-Accept: ${accept(bytes)}\r\n\r\n`);
  };
  using deaf = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data } });
  using socket = new Socket(
    new WebSocket(`ws://127.0.0.1:${deaf.port}`),
    new AbortController().signal,
    expect.unreachable,
    100,
  );
  await expect(socket.frames().next()).rejects.toThrow("the socket went silent");
});

test("a refused token and a missing scope are named in doctor and the log, and heal", async () => {
  const { slack, stage, chat, spawn, run } = slackInstallation();
  const doctor = async (env) => (await run(["doctor"], { env })).stdout;
  expect(await doctor({ SLACK_BOT_TOKEN: APP_TOKEN, SLACK_APP_TOKEN: BOT_TOKEN })).toContain("refused SLACK_BOT_TOKEN");

  slack.before["apps.connections.open"] = () => refuse("invalid_auth");
  const running = spawn(["slack"]);
  await logged(running, "refused SLACK_APP_TOKEN");
  expect(await doctor()).toContain("refused SLACK_APP_TOKEN");

  slack.scopes = slack.scopes.filter((scope) => scope !== "files:read");
  slack.before = {};
  await until(stage.settled);
  expect(running.stderr).toContain("lacks the scope files:read");
  expect(await doctor()).toContain("lacks the scope files:read");
  expect((await ask(chat, "hello")).text).toBe("ok");
  expect(running.stderr).not.toMatch(/xoxb-test|xapp-1/);
});
