// Each of these fails unless Athena rides the trouble out. The short and the long suite give them different sizes.
import { expect } from "bun:test";
import { connect } from "node:net";
import { API_TOKEN, installation } from "../support/binary.ts";
import { gate, logged, startBot } from "../support/bot.ts";
import { defer, tempDir } from "../support/cleanup.ts";
import { mortalInstallation, multiToolTurn } from "../support/crashes.ts";
import { apart, delta, failure, never, said } from "../support/fake-model.ts";
import { refuse, tooMany } from "../support/fake-telegram.ts";
import { seeded, until } from "../support/wait.ts";
import { gauges } from "./soak.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** Runs those tests of on-a-small-disk.ts whose names match, in a private namespace that has such a disk. */
export async function fullDisk(names = ".") {
  const disk = tempDir();
  const mount = ["--die-with-parent", "--dev-bind", "/", "/", "--size", String(8 * 2 ** 20), "--tmpfs", disk];
  const tests = [process.execPath, "test", "--timeout=25000", "-t", names, `${import.meta.dir}/on-a-small-disk.ts`];
  const inside = Bun.spawn([Bun.which("bwrap"), ...mount, ...tests], { env: { SMALL_DISK: disk }, stderr: "pipe" });
  const report = await inside.stderr.text();
  expect(await inside.exited, report).toBe(0);
}

/** A third of the model's calls stall, break off or fail, though never enough in a row to end a turn. */
export async function flappingProvider({ sessions, turns }) {
  const random = seeded(3);
  const half = [delta({ content: "half an ans" })];
  const troubles = [never, { chunks: half, end: "hang" }, { chunks: half }, failure(502, "down"), failure(429, "slow")];
  const { serve, model, expectIntact } = mortalInstallation({ ATHENA_MODEL_IDLE_SECS: "0.5" });
  const failed = new Map();
  let injected = 0;
  model.fallback = (request) => {
    const failures = failed.get(request.text) ?? 0;
    if (failures >= (turns > 1 ? 2 : 1) || random() > 1 / 3) return multiToolTurn(request);
    failed.set(request.text, failures + 1);
    // A second stall would end the turn, so only a first failure is one.
    return failures > 0 ? troubles.at(-1 - (injected % 3)) : troubles[injected++ % troubles.length];
  };
  const { api } = await serve();
  const talk = async (session) => {
    const id = await api.newSession();
    const tags = times(turns, (turn) => `turn-${session * turns + turn}`);
    for (const tag of tags) {
      const events = await Array.fromAsync(await api.stream(id, tag));
      const kept = events.slice(events.findLastIndex(({ event }) => event === "reset") + 1);
      expect(kept.map(({ event, data }) => (event === "delta" ? data.text : "")).join("")).toBe(`done ${tag}`);
    }
    return tags;
  };
  expect(expectIntact((await Promise.all(times(sessions, talk))).flat())).toEqual({ unknown: 0 });
  expect(injected).toBeGreaterThanOrEqual(troubles.length);
}

/** Telegram goes down with a reply unsent, and a chat's messages pile up there until it is back. */
export async function telegramOutage({ backlog, failedPolls }) {
  const { telegram, chat, model, running, query } = startBot();
  const errors = [() => refuse(502, "Bad Gateway"), () => new Response("<html>", { status: 503 }), () => tooMany(1)];
  let failures = 0;
  const down = () => errors[failures++ % errors.length]();
  model.fallback = (request) => `re: ${said(apart(request).at(-1))}`;
  model.script(() => {
    telegram.before = { getUpdates: down, sendMessage: down, sendChatAction: down, sendMessageDraft: down };
    // Ends the poll that is waiting.
    chat.setStatus("member");
    return "written during the outage";
  });
  chat.say("before");
  await logged(running, "polling failed");
  const polls = telegram.callsTo("getUpdates").length;
  const texts = times(backlog, (index) => `during ${index}`);
  for (const text of texts) chat.say(text);
  await until(() => telegram.callsTo("getUpdates").length >= polls + failedPolls, "polls", 60_000);
  telegram.before = {};
  await until(() => chat.received.at(-1)?.text === `re: ${texts.at(-1)}`, "the last reply", 60_000);
  const column = (role) => query("SELECT content FROM messages WHERE role = ?", role).map(({ content }) => content);
  expect(column("user")).toEqual(["before", ...texts]);
  expect(chat.received.map(({ text }) => text)).toEqual(column("assistant"));
}

/** Every stream is open before the model answers any. */
export async function concurrentStreams(count) {
  const athena = installation({ env: { ATHENA_MESSAGES_PER_MINUTE: undefined } });
  const answering = gate();
  athena.model.fallback = ({ last }) => answering.opened.then(() => `re: ${said(last)}`);
  const server = await athena.serve();
  const ids = await Promise.all(times(count, () => server.api.newSession()));
  const streams = ids.map((id) => rawRequest(server, "POST", `/sessions/${id}/messages/stream`, { text: id }));
  const received = times(count, () => "");
  for (const [index, socket] of streams.entries()) socket.on("data", (bytes) => (received[index] += bytes));
  await until(() => received.every((text) => text.startsWith("HTTP/1.1 200")), "every stream to open", 60_000);
  await until(() => athena.model.requests.length === Math.min(count, 32), "the first turns to reach the model");
  expect((await server.api.get("/health")).status).toBe(200);
  const { megabytes } = gauges(server);
  answering.open();
  await until(() => received.every((text) => text.includes("event: done")), "every stream to end", 60_000);
  expect(ids.filter((id, index) => !received[index].includes(`"reply":"re: ${id}"`))).toEqual([]);
  return { megabytes };
}

/** `fetch` reads ahead, and limits how many requests are open. This socket reads nothing until it is asked to. */
export function rawRequest({ url }, method, path, body, { user, length } = {}) {
  const { hostname, port, host } = new URL(url);
  const json = JSON.stringify(body) ?? "";
  const socket = connect({ host: hostname, port: Number(port) }).on("error", () => {});
  defer(() => socket.destroy());
  const headers = `Host: ${host}\r\nAuthorization: Bearer ${API_TOKEN}\r\n${user ? `X-Athena-User: ${user}\r\n` : ""}Content-Length: ${length ?? json.length}`;
  socket.write(`${method} ${path} HTTP/1.1\r\n${headers}\r\n\r\n${json}`);
  return socket;
}

/** Clients ask for a session's events and read none, while the session takes long turns. Gives the server's growth. */
export async function deafClients({ clients, turns }) {
  const athena = installation({ env: { ATHENA_DAILY_USD: "1000" } });
  const reply = "x".repeat(200_000);
  athena.model.fallback = ({ toolNames }) => (toolNames.length > 0 ? reply : "A summary.");
  const server = await athena.serve();
  const id = await server.api.newSession();
  const talk = async () => {
    for (let turn = 0; turn < turns; turn++) expect((await server.api.say(id, "more")).body.reply === reply).toBe(true);
    athena.model.requests.length = 0;
  };
  await talk();
  const before = gauges(server).megabytes;
  times(clients, () => rawRequest(server, "GET", `/sessions/${id}/events`).pause());
  rawRequest(server, "POST", `/sessions/${id}/messages/stream`, { text: "unread" }).pause();
  await talk();
  const growth = gauges(server).megabytes - before;
  expect(athena.query("SELECT 1 FROM runs WHERE purpose = 'turn' AND status = 'ok'")).toHaveLength(2 * turns + 1);
  void server.kill("SIGTERM");
  await until(() => server.child.exitCode === 0, "the server to stop");
  return { growth, unreadMegabytes: (clients * turns * 2 * reply.length) / 2 ** 20 };
}
