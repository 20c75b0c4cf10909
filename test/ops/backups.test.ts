import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  utimesSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { installation } from "../support/binary.ts";
import { until } from "../support/wait.ts";

const today = () => `daily-${new Date().toISOString().slice(0, 10)}.db`;

function oldBackups(athena, days) {
  const folder = join(athena.home, "backups");
  mkdirSync(folder, { recursive: true });
  for (const day of days) {
    writeFileSync(join(folder, `daily-${day}.db`), "");
    utimesSync(join(folder, `daily-${day}.db`), new Date(day), new Date(day));
  }
  return folder;
}

function damage(path) {
  const file = openSync(path, "r+");
  writeSync(file, Buffer.alloc(8 * 4096, 0xff), 0, 8 * 4096, 4096);
  closeSync(file);
}

test("a service takes the day's backup and rotates only its own", async () => {
  const athena = installation({ env: { ATHENA_BACKUPS_KEPT: "2" } });
  await athena.run(["sessions", "new", "kept"]);
  const folder = oldBackups(athena, ["2020-01-01", "2020-01-02"]);
  writeFileSync(join(folder, "mine.db"), "");
  await athena.serve();
  await until(() => !readdirSync(folder).includes("daily-2020-01-01.db"));
  expect(readdirSync(folder).sort()).toEqual(["daily-2020-01-02.db", today(), "mine.db"]);
  expect(statSync(join(folder, today())).mode & 0o777).toBe(0o600);
  using copy = new Database(join(folder, today()), { readonly: true });
  expect(copy.query("SELECT name FROM sessions").all()).toEqual([{ name: "kept" }]);
});

test("a damaged database pushes out no good backup", async () => {
  const athena = installation({ env: { ATHENA_BACKUPS_KEPT: "1" } });
  await athena.run(["sessions", "new", "kept"]);
  const folder = oldBackups(athena, ["2020-01-01"]);
  damage(athena.database);
  expect(await athena.run(["backup", "--daily"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("damaged"),
  });
  expect(readdirSync(folder)).toEqual(["daily-2020-01-01.db"]);
});

test("restore refuses while Athena runs, asks, and keeps what it replaces, unwritten log included", async () => {
  const athena = installation();
  const server = await athena.serve();
  await server.api.newSession("early");
  await athena.run(["backup", "copy.db"]);
  await server.api.newSession("late");
  expect((await athena.run(["restore", "copy.db", "--yes"])).stderr).toContain(
    `first stop athena serve (pid ${server.child.pid})`,
  );
  await server.kill();
  expect((await athena.run(["restore", "copy.db"])).stderr).toContain("add --yes");

  const terminal = athena.terminal(["restore", "copy.db"]);
  await terminal.sees("0 messages in 1 session");
  await terminal.sees("[y/N]");
  terminal.type("y\r");
  await terminal.sees(".db. What it replaced is kept as");
  expect(await terminal.child.exited).toBe(0);
  expect(athena.query("SELECT name FROM sessions")).toEqual([{ name: "early" }]);

  await athena.run(["restore", /kept as (\S+)/.exec(terminal.screen)[1], "--yes"]);
  expect(athena.query("SELECT name FROM sessions ORDER BY name")).toEqual([{ name: "early" }, { name: "late" }]);
});

test("a program that has the database open, as a replicator does, sees a restore as one more commit", async () => {
  const athena = installation();
  await athena.run(["sessions", "new", "early"]);
  await athena.run(["backup", "copy.db"]);
  await athena.run(["sessions", "new", "late"]);
  using replicator = new Database(athena.database);
  const names = () => replicator.query("SELECT name FROM sessions").values().flat();
  expect(names()).toHaveLength(2);
  await athena.run(["restore", "copy.db", "--yes"]);
  expect(names()).toEqual(["early"]);
});

test("restore waits for a replicator's write lock, and does not swap the file under it", async () => {
  const athena = installation();
  await athena.run(["sessions", "new", "early"]);
  await athena.run(["backup", "copy.db"]);
  await athena.run(["sessions", "new", "late"]);
  using replicator = new Database(athena.database);
  replicator.run("BEGIN IMMEDIATE");
  const restoring = athena.spawn(["restore", "copy.db", "--yes"]);
  await until(() => existsSync(`${athena.database}.restore`) || restoring.child.exitCode !== null);
  expect(await Promise.race([restoring.exited, Bun.sleep(150).then(() => "waiting")])).toBe("waiting");
  replicator.run("COMMIT");
  expect(await restoring.exited).toBe(0);
  expect(replicator.query("SELECT name FROM sessions").values()).toEqual([["early"]]);
});

test("restore replaces a database that cannot be read, and refuses a backup that cannot", async () => {
  const athena = installation();
  await athena.run(["sessions", "new", "kept"]);
  await Promise.all(["good.db", "damaged.db", "newer.db"].map((name) => athena.run(["backup", name])));
  damage(join(athena.home, "damaged.db"));
  new Database(join(athena.home, "newer.db")).run("PRAGMA user_version = 999");
  new Database(join(athena.home, "foreign.db")).run("CREATE TABLE messages (json)");
  writeFileSync(join(athena.home, "empty.db"), "");
  mkdirSync(join(athena.home, "folder.db"));
  writeFileSync(athena.database, "not a database, though long enough to be taken for one ".repeat(100));
  const before = readFileSync(athena.database);

  for (const [name, why] of Object.entries({
    damaged: "damaged",
    newer: "use a newer Athena",
    foreign: "athena import",
    empty: "empty",
    absent: "there is no database",
    folder: "it is a folder",
  }))
    expect((await athena.run(["restore", `${name}.db`, "--yes"])).stderr.replaceAll(`${name}.db`, "")).toContain(why);
  expect(readFileSync(athena.database)).toEqual(before);
  expect((await athena.run(["restore", "good.db", "--yes"])).code).toBe(0);
  expect((await athena.run(["sessions"])).stdout).toContain("kept");
});

test("the part of a copy that an interrupted restore left goes with the next command", async () => {
  const athena = installation();
  await athena.run(["sessions", "new", "kept"]);
  for (const suffix of [".lock", ".restore.123.partial", ".restore.123.partial-journal", ".restore.mine"])
    writeFileSync(athena.database + suffix, "");
  expect((await athena.run(["sessions"])).stdout).toContain("kept");
  expect(readdirSync(athena.home).filter((name) => name.includes("restore"))).toEqual(["agent.db.restore.mine"]);
});

test("a large database is backed up whole", async () => {
  const athena = installation();
  await athena.run(["sessions", "new", "kept"]);
  athena.query("INSERT INTO settings VALUES ('large', hex(zeroblob(20000000)))");
  const path = join(athena.home, "copy.db");
  expect(await athena.run(["backup", path])).toMatchObject({ code: 0, stderr: "" });
  using copy = new Database(path, { readonly: true });
  expect(copy.query("SELECT length(value) AS size FROM settings WHERE name = 'large'").get().size).toBe(40_000_000);
});
