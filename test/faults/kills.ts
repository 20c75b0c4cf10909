// `serve`, `telegram` and the REPL work on one database at once, and each is killed and started again, over and over.
import { expect } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { apiClient } from "../support/binary.ts";
import { mortalInstallation } from "../support/crashes.ts";
import { fakeTelegram } from "../support/fake-telegram.ts";
import { seeded, until } from "../support/wait.ts";

const CHATS = [42, 43];
/** The REPL opens the first, so two processes write to it. */
const SESSIONS = ["shared", "second", "third"];
/** What each process can be in the middle of. `instant` is a kill from outside, at any moment. */
export const CUES = {
  serve: ["turn", "reminder", "approval", "compaction", "migration", "instant"],
  telegram: ["turn", "reminder", "approval", "compaction", "migration", "delivery", "instant"],
  repl: ["migration", "turn", "approval", "compaction", "instant"],
};
/** A life whose cue has not come by then is ended from outside, and counts as `instant`. */
const PATIENCE_MS = 2500;

const isAlive = ({ child }) => child.exitCode === null && child.signalCode === null;
const whileAlive = (running, condition) => until(() => !isAlive(running) || condition());

/** Every paused turn has the same reply, so such a turn is known by its card. */
const answers = (text, tag) =>
  new RegExp(tag.startsWith("ask") ? `${tag}\\b[^]*confirm #\\d+ \\w{8}` : `done ${tag}\\b`).test(text);

class Arena {
  telegram = fakeTelegram({ allow: CHATS });
  athena = mortalInstallation({ ...this.telegram.env, ATHENA_COMPACT_TOKENS: "2000", ATHENA_DAILY_USD: "1000" });
  acknowledged = [];
  reminders = [];
  migrations = 0;
  /** How often Telegram was given each text. */
  delivered = new Map();
  /** By chat: the tag whose reply is awaited, and cards that are not answered yet. */
  chats = new Map(CHATS.map((id) => [id, { awaited: undefined, cards: [] }]));
  #tags = 0;

  constructor(seed) {
    this.random = seeded(seed);
    this.telegram.onSent = ({ chat_id, text }) => {
      const chat = this.chats.get(chat_id);
      const [confirmation] = /confirm #\d+ \w+/.exec(text) ?? [];
      if (confirmation && !this.delivered.has(text)) chat.cards.push(confirmation);
      // The notice can be about an earlier turn, and a message sent too soon would join the one in progress.
      const isGivenUp = text.startsWith("An interrupted turn") && this.givenUp().some((tag) => chat.awaited === tag);
      if ((chat.awaited && answers(text, chat.awaited)) || isGivenUp) chat.awaited = undefined;
      this.delivered.set(text, (this.delivered.get(text) ?? 0) + 1);
    };
  }

  /** The tags of the turns that were closed unfinished. */
  givenUp() {
    return this.athena.column(
      "SELECT content FROM messages JOIN runs USING (run_id) WHERE role = 'user' AND error_kind = 'abandoned'",
    );
  }

  tag(cue) {
    return `${this.random() < (cue === "approval" ? 0.9 : 0.1) ? "ask" : "turn"}-${++this.#tags}`;
  }

  start(role, env) {
    const args = role === "repl" ? [SESSIONS[0]] : [role];
    return this.athena.spawn(args, { stdin: "pipe", env: { EXTRA_MIGRATIONS: String(this.migrations), ...env } });
  }

  async api(running) {
    const address = () => /listening on (\S+)/.exec(running.stderr)?.[1];
    await whileAlive(running, address);
    return apiClient(address());
  }

  /** Due at once, for a user whom Telegram reaches. The next process to start or to see a death finds it. */
  addReminder() {
    const text = `reminder-${this.reminders.length}`;
    this.athena.query(
      `INSERT INTO reminders (user_id, kind, text, status, next_run_at, created_at, updated_at)
       SELECT user_id, 'notify', ?, 'active', ?, 0, 0 FROM identities WHERE external_id = '42'`,
      text,
      Date.now(),
    );
    this.reminders.push(text);
  }

  /** Answers one card, or else sends a new message, and gives the reply to wait for. */
  write(id, cue) {
    const chat = this.chats.get(id);
    const card = chat.cards.shift();
    const tag = card ? undefined : this.tag(cue);
    if (tag) this.acknowledged.push(tag);
    chat.awaited = tag;
    this.telegram.chat(id).say(card ?? tag);
  }
}

/** What users do with a process for as long as it lives. */
const USERS = {
  async serve(arena, running, cue) {
    const api = await arena.api(running);
    const talk = async (id) => {
      while (isAlive(running)) {
        // Cards come first, or short lives would leave more than the ten that a session holds.
        const { approvals } = (await api.get("/approvals")).body;
        for (const card of approvals.filter(({ session_id }) => session_id === id))
          await api.post(`/approvals/${card.id}`, { approve: true });
        const tag = arena.tag(cue);
        const response = await api.raw("POST", `/sessions/${id}/messages/stream`, { text: tag });
        if (response.ok) arena.acknowledged.push(tag);
        await response.text();
      }
    };
    await Promise.allSettled(arena.sessionIds.map(talk));
  },

  // Telegram hands an update over again until it is confirmed, so whatever is sent counts as acknowledged.
  telegram: (arena, running, cue) =>
    whileAlive(running, () => {
      for (const [id, { awaited }] of arena.chats)
        if (!awaited && arena.telegram.queue.length === 0) arena.write(id, cue);
    }),

  async repl(arena, running, cue) {
    const type = (line) => Promise.try(() => running.child.stdin.write(`${line}\n`)).catch(() => {});
    const answered = new Set();
    while (isAlive(running)) {
      // Those that earlier lives left too, since a session holds only ten cards.
      const sql = "SELECT 'confirm #' || id || ' ' || code FROM approvals WHERE session_id = ?";
      for (const line of arena.athena.column(sql, arena.sessionIds[0]))
        if (!answered.has(line) && answered.add(line)) await type(line);
      const tag = arena.tag(cue);
      const [from, printed] = [running.stderr.length, running.stdout.length];
      const isAnswered = () => answers(running.stdout.slice(printed) + running.stderr.slice(from), tag);
      await type(tag);
      await whileAlive(running, isAnswered);
      if (isAnswered()) arena.acknowledged.push(tag);
    }
  },
};

/** Gives what the process died in the middle of. */
async function live(arena, role, cue) {
  const { random, athena } = arena;
  if (cue === "migration") arena.migrations++;
  if (cue === "reminder") arena.addReminder();
  const nth = 1 + Math.floor(random() * ({ turn: 12, approval: 3, compaction: 2 }[cue] ?? 1));
  const DIE_AT = cue === "instant" ? undefined : `${cue}:${random() < 0.5 ? "before" : "after"}:${nth}`;
  const running = arena.start(role, { DIE_AT });
  const timer = setTimeout(() => running.kill(), cue === "instant" ? random() * 600 : PATIENCE_MS);
  // Another process may fire the first one.
  const reminding = cue === "reminder" ? setInterval(() => arena.addReminder(), 100) : undefined;
  await Promise.all([USERS[role](arena, running, cue), running.exited]);
  clearTimeout(timer);
  clearInterval(reminding);
  athena.model.requests.length = arena.telegram.calls.length = 0;
  expect(running.child.signalCode, running.stderr).toBe("SIGKILL");
  expect(running.stderr).not.toContain(" ERROR ");
  return running.stderr.includes("dying on cue") ? cue : "instant";
}

/** With nothing dying any more: every session takes one more turn in each way that it can. */
async function takeLastTurns(arena) {
  const { athena, telegram, chats } = arena;
  const [serve, bot] = [arena.start("serve"), arena.start("telegram")];
  const api = await arena.api(serve);
  const quiet = async () => {
    await telegram.confirmed();
    await athena.settled();
    await until(
      () => athena.column("SELECT 1 FROM outbox UNION SELECT 1 FROM reminders WHERE status = 'active'").length === 0,
    );
  };
  await quiet();
  const tags = [...SESSIONS, ...CHATS, "repl"].map((_, index) => `turn-${1e9 + index}`);
  arena.acknowledged.push(...tags);
  for (const id of arena.sessionIds) {
    const tag = tags.pop();
    expect((await api.say(id, tag)).body.reply).toBe(`done ${tag}`);
  }
  for (const id of chats.keys()) telegram.chat(id).say(tags.pop());
  const env = { EXTRA_MIGRATIONS: String(arena.migrations) };
  expect((await athena.run([SESSIONS[0], tags[0]], { env })).stdout).toContain(`done ${tags[0]}`);
  await quiet();
  await Promise.all([serve.kill(), bot.kill()]);
}

function audit(arena) {
  const { athena, acknowledged, reminders, migrations, delivered } = arena;
  const { column } = athena;
  const stored = column("SELECT content FROM messages WHERE role = 'user'");
  expect(stored).toEqual([...new Set(stored)]);
  expect([...new Set(acknowledged).difference(new Set(stored))]).toEqual([]);

  // A run that three processes in a row died on is closed, and its user is told.
  expect(column("SELECT error FROM runs WHERE status != 'ok' AND error_kind IS NOT 'abandoned'")).toEqual([]);
  const abandoned = column("SELECT 1 FROM runs WHERE error_kind = 'abandoned'");
  expect(column("SELECT 1 FROM messages WHERE content LIKE 'An interrupted turn%'")).toEqual(abandoned);
  const turns = stored.filter((tag) => tag.startsWith("turn"));
  const { unknown } = athena.expectIntact(turns, arena.givenUp());

  const shown = column(
    "SELECT detail ->> '$.output.summary' FROM messages WHERE detail ->> '$.output.kind' = 'approval'",
  );
  const open = column("SELECT consent ->> 'summary' FROM approval_calls WHERE approval_id NOT NULL");
  const approved = column(
    "SELECT detail ->> '$.calls[0].arguments' ->> 'tag' FROM messages WHERE detail ->> 'approved' IS NOT NULL",
  );
  expect([...open, ...approved].sort()).toEqual(shown);
  expect(athena.rung().filter((tag) => tag.startsWith("ask") && !approved.includes(tag))).toEqual([]);

  const fired = reminders.map((text) => `Reminder: ${text}`).sort();
  expect(column("SELECT content FROM messages WHERE content LIKE 'Reminder%'")).toEqual(fired);
  const replies = column(
    "SELECT content FROM messages JOIN runs USING (run_id) WHERE reply_channel = 'telegram' AND content LIKE 'done %'",
  );
  expect([...fired, ...replies].filter((text) => !delivered.has(text))).toEqual([]);
  expect(athena.query("SELECT number FROM migrated").map(({ number }) => number)).toEqual(
    Array.from({ length: migrations }, (_, index) => index + 1),
  );

  return {
    acknowledged: acknowledged.length,
    turns: stored.length,
    adopted: column("SELECT 1 FROM runs WHERE epoch > 0").length,
    abandoned: abandoned.length,
    unknownOutcomes: unknown,
    approved: approved.length,
    reminders: fired.length,
    summaries: column("SELECT 1 FROM messages WHERE detail ->> 'type' = 'summary'").length,
    migrations,
    delivered: delivered.size,
    deliveredTwice: [...fired, ...replies].filter((text) => delivered.get(text) > 1).length,
  };
}

/** Fails if anything was lost or doubled. Gives the kills of each process by kind, and what was done meanwhile. */
export async function killRepeatedly({ kills, seed = 1 }) {
  const arena = new Arena(seed);
  const { athena } = arena;
  const first = await athena.serve({ args: ["start"] });
  arena.sessionIds = await Promise.all(SESSIONS.map((name) => first.api.newSession(name)));
  await arena.telegram.chat(42).ask("turn-0");
  await first.kill("SIGTERM");

  const hits = { serve: {}, telegram: {}, repl: {} };
  const lives = {};
  let migrating;
  let begun = 0;
  const torment = async ([role, cues]) => {
    for (let life = 0; begun < kills; life++) {
      begun++;
      const cue = cues[life % cues.length];
      // A migration waits for the processes of the older build to end, and later ones wait for it.
      const isMigration = cue === "migration";
      const living = Promise.all(isMigration ? Object.values(lives) : [migrating]).then(() => live(arena, role, cue));
      lives[role] = living;
      if (isMigration) migrating = living;
      const kind = await living;
      hits[role][kind] = (hits[role][kind] ?? 0) + 1;
      // Each try at a migration copies the database first.
      for (const name of new Bun.Glob("backups/*.db").scanSync(athena.home))
        rmSync(join(athena.home, name), { force: true });
    }
  };
  await Promise.all(Object.entries(CUES).map(torment));
  await takeLastTurns(arena);
  const work = audit(arena);
  // Telegram has no way to make a send idempotent, so a death between a send and its record repeats that message.
  const telegramKills = Object.values(hits.telegram).reduce((sum, count) => sum + count);
  expect(work.deliveredTwice).toBeLessThanOrEqual(telegramKills * CHATS.length);
  return { hits, work };
}
