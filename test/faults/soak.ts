// A gentle mixed load on `serve` and `telegram`, while their memory, descriptors and write-ahead log are sampled.
import { expect } from "bun:test";
import { copyFileSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { BINARY, installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { call, said } from "../support/fake-model.ts";
import { fakeTelegram } from "../support/fake-telegram.ts";
import { seeded, until } from "../support/wait.ts";

const CHATS = [42, 43];
const SAMPLES = 180;
const PADDING = "Some words that fill the window. ".repeat(30);
const CALLS = {
  sum: () => call("add", { a: 1, b: 2 }),
  meal: (tag) => call("calorie_log", { meal: { description: tag, consumed_date: "2027-01-01", source: "user" } }),
  remind: (tag) => call("reminder_create", { text: tag, in_minutes: 1 }),
  search: () => call("recall", { query: "words window" }),
  task: () => call("task_start", { prompt: "plain-task" }),
};

/** A summary names the request in progress, as a real one does. */
function answer({ messages, toolNames }) {
  const tags = messages.map((message) => (message.role === "user" ? said(message).match(/^[a-z]+-\d+(?= )/gm) : null));
  const start = tags.findLastIndex(Boolean);
  const tag = tags[start]?.at(-1);
  if (toolNames.length === 0) return `${tag} is open.`;
  if (!tag) return "A task's result.";
  const hasCalled = messages.slice(start).some(({ role }) => role === "tool");
  return (!hasCalled && CALLS[tag.split("-")[0]]?.(tag)) || `done ${tag} ${PADDING}`;
}

export function gauges({ child: { pid } }) {
  const [, kilobytes] = /RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"));
  return { megabytes: kilobytes / 1024, descriptors: readdirSync(`/proc/${pid}/fd`).length };
}

/** Gives what was done, and each gauge's readings in order. */
export async function soak({ seconds, pauseMs, seed = 1 }) {
  const random = seeded(seed);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  // A rebuild must not change the program under test.
  const binary = join(tempDir(), "athena");
  copyFileSync(BINARY, binary);
  const telegram = fakeTelegram({ allow: CHATS });
  const env = { ...telegram.env, ATHENA_COMPACT_TOKENS: "12000", ATHENA_DAILY_USD: "1000" };
  const athena = installation({ binary, env });
  athena.model.fallback = answer;
  const serve = await athena.serve();
  const bot = athena.spawn(["telegram"]);
  const { api } = serve;

  const done = { http: 0, telegram: 0, deletions: 0 };
  const replies = new Set();
  telegram.onSent = ({ text }) => replies.add(/^done (\S+)/.exec(text)?.[1]);
  let sent = 0;
  const next = () => {
    const tag = `${random() < 0.04 ? pick(["remind", "task"]) : pick(["plain", "plain", "sum", "meal", "search"])}-${++sent}`;
    return { tag, text: `${tag} ${PADDING}` };
  };
  const lasting = await Promise.all([api.newSession(), api.newSession()]);
  const overHttp = async (id) => {
    const { tag, text } = next();
    const reply =
      random() < 0.5
        ? (await api.say(id, text)).body.reply
        : (await Array.fromAsync(await api.stream(id, text))).at(-1).data.reply;
    expect(reply).toStartWith(`done ${tag} `);
    done.http++;
  };
  const inPassingSession = async () => {
    const id = await api.newSession();
    const leaving = new AbortController();
    await api.raw("GET", `/sessions/${id}/events`, undefined, {}, leaving.signal);
    await overHttp(id);
    leaving.abort();
    expect((await api.request("DELETE", `/sessions/${id}`)).status).toBe(204);
    done.deletions++;
  };
  const overTelegram = async (chat) => {
    const { tag, text } = next();
    telegram.chat(chat).say(text);
    await until(() => replies.delete(tag), `the reply to ${tag}`, 60_000);
    done.telegram++;
  };

  const readings = {};
  const sample = () => {
    const note = (name, value) => (readings[name] ??= []).push(value);
    for (const [role, running] of Object.entries({ serve, telegram: bot }))
      for (const [name, value] of Object.entries(gauges(running))) note(`${role} ${name}`, value);
    note("WAL megabytes", statSync(`${athena.database}-wal`).size / 2 ** 20);
    for (const record of [athena.model.requests, telegram.calls, telegram.sent]) record.length = 0;
  };
  const end = performance.now() + seconds * 1000;
  const repeat = async (work, everyMs) => {
    while (performance.now() < end) await Promise.all([work(), Bun.sleep(everyMs)]);
  };
  await Promise.all([
    ...lasting.map((id) => repeat(() => overHttp(id), pauseMs)),
    ...CHATS.map((chat) => repeat(() => overTelegram(chat), pauseMs * 2)),
    repeat(inPassingSession, pauseMs * 2),
    repeat(sample, (seconds * 1000) / SAMPLES),
  ]);

  const count = (rows) => athena.query(`SELECT count(*) AS n FROM ${rows}`)[0].n;
  done.compactions = count("spend WHERE kind = 'compaction'");
  done.reminders = count("messages WHERE run_id IS NULL AND content LIKE 'Reminder%'");
  done.failedCalls = athena.query(
    "SELECT content, count(*) AS times FROM messages WHERE detail ->> 'status' = 'failed' GROUP BY content",
  );
  const errors = `${serve.stderr}${bot.stderr}`.split("\n").filter((line) => /\berror\b/i.test(line));
  return { done, readings, errors };
}
