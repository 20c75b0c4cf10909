// What users stored with a released build opens, whole, in every later one.
// Each file in test/fixtures is frozen: a released build wrote it, with rows in every table, and it is never made again.

import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MIGRATIONS } from "../../src/migrations.ts";
import { openDatabase } from "../../src/store/open.ts";
import { manualClock, startApp } from "../support/app.ts";
import { tempDir } from "../support/cleanup.ts";

const FORMATS = [1, 2];

function thawed(format) {
  const home = tempDir();
  const path = join(home, "agent.db");
  writeFileSync(path, Bun.gunzipSync(readFileSync(`test/fixtures/format-${format}.db.gz`)));
  return { home, path };
}

function schemaOf(path) {
  const db = openDatabase(path, tempDir(), MIGRATIONS);
  const schema = db.all("SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY tbl_name, type DESC, name");
  db.close();
  return schema.map(({ sql }) => `${sql};`).join("\n");
}

test("the schema changes only on purpose, and a migrated file has the same one as a new file", () => {
  const schema = schemaOf(join(tempDir(), "new.db"));
  expect(schema).toMatchSnapshot();
  for (const format of FORMATS) expect(schemaOf(thawed(format).path)).toBe(schema);
});

/** The files that these parts make up. */
function joined(rows, keyOf) {
  return [...Map.groupBy(rows, keyOf)].map(([id, parts]) => ({
    id,
    bytes: new Uint8Array(Buffer.concat(parts.sort((a, b) => a.part - b.part).map(({ bytes }) => bytes))),
  }));
}

const ofTelegram = (table) => `chat_${table} WHERE channel = 'telegram'`;

/** For a table that a migration changed: where its rows are now, and what they must be. */
const MOVED = {
  approvals: (rows) => [
    "(SELECT approvals.*, tool, arguments, consent FROM approvals JOIN approval_calls ON approval_id = approvals.id)",
    rows,
  ],
  blobs: (rows) => [
    `blobs WHERE id IN (${rows.map(({ id }) => `'${id}'`).join()}) ORDER BY rowid`,
    rows
      .filter(({ session_id }) => session_id !== "")
      .map(({ bytes, ...row }) => (bytes.length > 0 ? { ...row, bytes } : row)),
  ],
  blob_parts: (rows, frozen) => {
    const kept = frozen.query("SELECT id FROM blobs WHERE session_id <> ''").values().flat();
    const files = joined(rows, ({ blob_id }) => blob_id).filter(({ id }) => kept.includes(id));
    return ["blobs WHERE name IN ('projects.tar.zst', 'large.bin') ORDER BY rowid", files];
  },
  deleted_blobs: ([{ id }]) => [`blobs WHERE id = '${id}'`, []],
  documents: (rows) => ["blobs WHERE address NOT NULL", rows],
  claude_transcripts: (rows) => [
    "(SELECT claude_jobs.id, bytes FROM claude_jobs JOIN blobs ON blobs.id = blob_id)",
    joined(rows, ({ job_id }) => job_id),
  ],
  forgotten_facts: (rows) => ["forgotten_facts", rows.map(({ session_id: _session, next_seq: _seq, ...row }) => row)],
  passages: (rows) => ["passages", rows.map(({ terms: _terms, ...row }) => row)],
  sessions: (rows) => [
    "sessions",
    rows.map(({ network_open, ...row }) => ({ ...row, open_until: network_open && row.updated_at + 3_600_000 })),
  ],
  telegram_accounts: (rows) => [ofTelegram("accounts"), rows.map((row) => ({ ...row, id: String(row.id) }))],
  telegram_seen: (rows) => [ofTelegram("seen"), rows],
  telegram_held: (rows) => [ofTelegram("held"), rows],
  telegram_commands: (rows) => [ofTelegram("commands"), rows],
  telegram_buttons: (rows) => ["chat_buttons", rows],
  search_index_config: (rows) => [
    "search_index_config WHERE k NOT IN ('pgsz', 'secure-delete')",
    rows.filter(({ k }) => k !== "pgsz" && k !== "secure-delete"),
  ],
};

test.each(FORMATS)("every row of every table of format %d survives opening", (format) => {
  using frozen = new Database(thawed(format).path);
  const opened = openDatabase(thawed(format).path, tempDir(), MIGRATIONS);
  const tables = frozen
    .query("SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite_%'")
    .all();
  expect(tables.length).toBeGreaterThan(40);
  for (const { name } of tables) {
    const rows = frozen.query(`SELECT * FROM ${name}`).all();
    expect([name, rows.length > 0]).toEqual([name, true]);
    const [place, expected] = MOVED[name]?.(rows, frozen) ?? [name, rows];
    expect(opened.all(`SELECT * FROM ${place}`)).toMatchObject(expected);
  }
  expect(opened.all("PRAGMA foreign_key_check")).toEqual([]);
  opened.close();
});

test("a chat that was opened for good has an hour from its last use, and a task keeps the internet", async () => {
  const { home, path } = thawed(2);
  {
    using frozen = new Database(path);
    frozen.run("UPDATE sessions SET network_open = 1, tainted = 1, updated_at = 1804669200000 WHERE name IS NOT NULL");
    frozen.run("UPDATE reminders SET kind = 'agent_task', status = 'active'");
  }
  const clock = manualClock(new Date(1804669200000).toISOString());
  const app = await startApp({ home, clock });
  expect(app.trust(app.session.id).online).toBe(true);
  clock.advance(3_600_000);
  expect(app.trust(app.session.id).online).toBe(false);
  expect((await app.slash("/approvals")).text).toMatch(/^reminder:\d+: .*The whole internet$/m);
});

test("a file that was kept in parts is whole, and what was spent still counts", async () => {
  const { store, user } = await startApp({ home: thawed(2).home, clock: manualClock() });
  const { bytes } = store.db.one("SELECT bytes FROM blobs WHERE name = 'large.bin'");
  expect(
    Bun.deepEquals(
      bytes,
      Uint8Array.from({ length: 2.5 * 2 ** 20 }, (_, index) => index % 257),
    ),
  ).toBe(true);
  const { usd } = store.db.one("SELECT total(charged_usd) AS usd FROM spend");
  expect(usd).toBeGreaterThan(0);
  expect(store.spend.lastDay(user.id).all).toBeCloseTo(usd, 8);
});

test.each(FORMATS)("Athena carries on from a database of format %d", async (format) => {
  const app = await startApp({ home: thawed(format).home, clock: manualClock() });
  const { engine, store, model, user, use, as, guest } = app;
  await engine.runner.idle();
  expect(
    as(user, "interrupted")
      .entries()
      .filter(({ role }) => role !== "marker")
      .map(({ role }) => role)
      .join(" "),
  ).toBe("user assistant tool assistant user assistant");
  expect(engine.cards.openFor(guest("alice").user)).toMatchObject([{ tool: "memory_save" }]);
  expect(store.outbox.next({ channel: "telegram", address: "42" }).output.text).toContain("ok");

  await app.say("Hello again.");
  for (const kept of ["Noted: Paris. 日本語も 😀", '"data":"abc"', "Allergic to walnuts", "Europe/Paris]"])
    expect(model.last.text).toContain(kept);
  await as(user, "trip").say("And then?");
  expect(model.last.text).toContain("six days in Lisbon");
  expect(model.last.text).not.toContain("Forget this one");

  const range = { start_date: "2027-03-01", end_date: "2027-03-31" };
  const reads = [
    ["calorie_history", range, "Porridge"],
    ["workout_history", range, "7:05.3"],
    ["reminder_list", {}, "weekly on mon at 08:15"],
    ["skill_read", { name: "packing", file: "list.md" }, "socks"],
    ["recall", { query: "river" }, "Lisbon"],
  ];
  for (const [tool, args, kept] of reads) expect((await use(tool, args)).content).toContain(kept);
  expect((await guest("alice").use("web_fetch", { url: "attachment:7a1b6d-list.txt" })).content).toContain("eggs");
  await store.sweeper.sweep();
  expect(store.blobs.read(store.db.one("SELECT blob_id FROM claude_jobs").blob_id).bytes).toHaveLength(8);
});
