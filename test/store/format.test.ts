// What users stored with a released build opens, whole, in every later one.
// `format-1.db.gz` is frozen: it has rows in every table of the first format, and is never made again.

import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MIGRATIONS } from "../../src/migrations.ts";
import { openDatabase } from "../../src/store/open.ts";
import { manualClock, startApp } from "../support/app.ts";
import { tempDir } from "../support/cleanup.ts";

function thawed() {
  const home = tempDir();
  const path = join(home, "agent.db");
  writeFileSync(path, Bun.gunzipSync(readFileSync("test/fixtures/format-1.db.gz")));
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
  expect(schemaOf(thawed().path)).toBe(schema);
});

test("every row of every table of the first format survives opening", () => {
  using frozen = new Database(thawed().path);
  const opened = openDatabase(thawed().path, tempDir(), MIGRATIONS);
  const tables = frozen
    .query("SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite_%'")
    .all();
  expect(tables.length).toBeGreaterThan(40);
  const moved = {
    blobs: "blobs WHERE name = 'chart.txt'",
    documents: "blobs WHERE address NOT NULL",
    claude_transcripts: "(SELECT id AS job_id, hash, part, bytes FROM claude_jobs JOIN blob_parts USING (blob_id))",
    search_index_config: "search_index_config WHERE k <> 'pgsz'",
  };
  for (const { name } of tables) {
    const rows = frozen.query(`SELECT * FROM ${name}`).all();
    expect([name, rows.length > 0]).toEqual([name, true]);
    expect(opened.all(`SELECT * FROM ${moved[name] ?? name}`)).toMatchObject(rows);
  }
  expect(opened.all("PRAGMA foreign_key_check")).toEqual([]);
  opened.close();
});

test("Athena carries on from a database of the first format", async () => {
  const app = await startApp({ home: thawed().home, clock: manualClock() });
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
  await store.blobs.sweep();
  expect(store.blobs.read(store.db.one("SELECT blob_id FROM claude_jobs").blob_id).bytes).toHaveLength(8);
});
