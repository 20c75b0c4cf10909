import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MIGRATIONS } from "../../src/migrations.ts";
import { openDatabase } from "../../src/store/open.ts";
import { startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { mortalInstallation } from "../support/crashes.ts";
import { call } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

function olderFile() {
  const folder = tempDir();
  const [path, backups] = [join(folder, "a.db"), join(folder, "backups")];
  const db = openDatabase(path, backups, MIGRATIONS);
  db.run("INSERT INTO settings VALUES ('kept', 'yes')");
  db.close();
  return { path, backups };
}

test("a migration is preceded by a backup in the old format", () => {
  const { path, backups } = olderFile();
  expect(existsSync(backups)).toBe(false);
  const db = openDatabase(path, backups, [...MIGRATIONS, "ALTER TABLE settings ADD COLUMN extra TEXT"]);
  expect(db.get("SELECT value, extra FROM settings WHERE name = 'kept'")).toEqual({ value: "yes", extra: null });
  expect(db.get("PRAGMA synchronous")).toEqual({ synchronous: 2 });
  db.close();
  const [copy] = readdirSync(backups);
  using backup = new Database(join(backups, copy));
  expect(backup.query("SELECT * FROM settings WHERE name = 'kept'").get()).toEqual({ name: "kept", value: "yes" });
  expect(() => openDatabase(path, backups, MIGRATIONS)).toThrow("use a newer Athena");
});

test("a migration that fails halfway changes nothing", () => {
  const { path, backups } = olderFile();
  expect(() => openDatabase(path, backups, [...MIGRATIONS, "DELETE FROM settings; SELECT nonsense()"])).toThrow(
    "nonsense",
  );
  expect(readdirSync(backups)).toEqual([]);
  const db = openDatabase(path, backups, MIGRATIONS);
  expect(db.get("SELECT value FROM settings WHERE name = 'kept'")).toEqual({ value: "yes" });
  db.close();
});

test("a build does not migrate the database while an older one runs on it", async () => {
  const { serve, run, query } = mortalInstallation();
  const older = await serve();
  const newer = (command) => run([command], { env: { EXTRA_MIGRATIONS: "1" } });
  const refusal = `an older one has open; first stop athena serve (pid ${older.child.pid})`;
  expect(await newer("sessions")).toMatchObject({ code: 1, stderr: expect.stringContaining(refusal) });
  expect((await newer("doctor")).stdout).toContain(refusal);
  expect(query("PRAGMA user_version")).toEqual([{ user_version: MIGRATIONS.length }]);
  await older.kill();
  expect((await newer("sessions")).code).toBe(0);
  expect(query("PRAGMA user_version")).toEqual([{ user_version: MIGRATIONS.length + 1 }]);
});

test("another program's file is refused in one line, and left as it is", async () => {
  const { run, database } = installation();
  new Database(database).run("CREATE TABLE messages (json); PRAGMA user_version = 13");
  const before = await Bun.file(database).bytes();
  expect(await run(["sessions"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: .*athena import.*\n$/),
  });
  expect(await Bun.file(database).bytes()).toEqual(before);
  writeFileSync(database, "just some text, long enough to be read as a header by SQLite".repeat(9));
  expect((await run(["sessions"])).stderr).toMatch(/^error: .*agent\.db: the file is not a SQLite database\n$/);
});

test("processes that open a new database at the same instant all start", async () => {
  for (let round = 0; round < 5; round++) {
    const home = join(tempDir(), "new");
    const { run, database } = installation({ home });
    const results = await Promise.all(["a", "b", "c", "d"].map((name) => run(["sessions", "new", name], { cwd: "/" })));
    expect(results.map(({ stderr }) => stderr)).toEqual(["", "", "", ""]);
    expect([statSync(home).mode & 0o777, statSync(database).mode & 0o777]).toEqual([0o700, 0o600]);
  }
});

test("commands and a backup that run while serve holds the database lose no write", async () => {
  const { serve, run, query, home } = installation();
  const server = await serve();
  const id = await server.api.newSession("served");
  const copy = join(home, "deep/copy.db");
  for (const args of [["sessions", "new", "made"], ["served", "from the shell"], ["backup", copy], ["usage"]]) {
    const [{ code }] = await Promise.all([run(args), server.api.say(id, "from the API")]);
    expect(code).toBe(0);
  }
  await server.kill();
  expect((await run(["sessions"])).stdout).toBe("made\t0 messages\nserved\t10 messages\n");
  expect(query("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
  expect((await run(["sessions"], { env: { ATHENA_DB: copy } })).stdout).toContain("made\t");
  expect(await run(["backup", copy])).toMatchObject({ code: 1, stderr: expect.stringContaining("already exists") });
});

test("a full disk refuses a new message by name, and a turn in flight waits it out", async () => {
  const { store, say, model, entries } = await startApp();
  const limitPages = (pages) => store.db.sqlite.run(`PRAGMA max_page_count = ${pages}`);
  const long = "word ".repeat(40_000);
  model.script(call("now"), () => (limitPages(1), { text: "x".repeat(200_000) }));
  await expect(say("go")).rejects.toMatchObject({
    code: "storage",
    message: expect.stringContaining("the disk is full"),
  });
  await expect(say(long)).rejects.toThrow("the disk is full");
  limitPages(1_000_000);
  await until(() => entries().at(-1).content.length === 200_000);
  expect(model.requests).toHaveLength(2);
  expect(entries().filter(({ role }) => role === "user")).toHaveLength(1);
});

test("a locked database is named, and works again once it is free", async () => {
  const { say, config } = await startApp();
  using other = new Database(config.database);
  other.run("BEGIN IMMEDIATE");
  await expect(say("hi")).rejects.toThrow("locked by another program");
  other.run("ROLLBACK");
  expect((await say("hi")).reply).toBe("ok");
});

test("one failure in a shared commit does not take the others with it", async () => {
  const { store } = await startApp();
  const announced = [];
  const write = (name) =>
    store.db.commit(() => {
      store.settings.set(name, "set");
      store.db.afterCommit(() => announced.push(name));
      if (name === "bad") throw new Error("no");
    });
  const results = await Promise.allSettled(["a", "bad", "b"].map(write));
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect(["a", "bad", "b"].map((name) => store.settings.get(name))).toEqual(["set", undefined, "set"]);
  expect(announced).toEqual(["a", "b"]);
});

test("a callback that fails after a commit hides neither the commit nor the other callbacks", async () => {
  const { db, settings } = (await startApp()).store;
  const heard = [];
  db.onCallbackError = (error) => heard.push(error.message);
  await db.commit(() => {
    settings.set("kept", "yes");
    db.afterCommit(() => {
      throw new Error("first");
    });
    db.afterCommit(() => heard.push("second"));
  });
  expect([heard, settings.get("kept")]).toEqual([["first", "second"], "yes"]);
});
