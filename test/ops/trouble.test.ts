import { expect, test } from "bun:test";
import { readdirSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../../src/base/clock.ts";
import { freeBytes } from "../../src/base/files.ts";
import { daysToKeep } from "../../src/ops/backups.ts";
import { report, troubleWatch } from "../../src/ops/trouble.ts";
import { manualClock, startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { botInstallation } from "../support/bot.ts";
import { daily, flipBit } from "../support/damage.ts";
import { failure } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

const notices = (app) => app.entries().flatMap(({ host, content }) => (host ? content : []));
const backups = (athena) => readdirSync(join(athena.home, "backups")).sort();

test("on any day, the seven copies include yesterday's, one a week old and one a month old", () => {
  let days = [];
  for (let today = 20_000; today < 20_500; today++) {
    days = daysToKeep([today, ...days], 7).sort((a, b) => b - a);
    if (today < 20_060) continue;
    const ages = days.map((day) => today - day);
    expect(ages).toHaveLength(7);
    expect(ages.slice(0, 3)).toEqual([0, 1, 2]);
    expect(ages.some((age) => age >= 7 && age < 14)).toBe(true);
    expect(ages.at(-1)).toBeWithin(30, 60);
  }
});

test("one flipped bit in an index fails the backup, keeps the good one, and is told to the owner once", async () => {
  const bot = botInstallation({ env: { ATHENA_BACKUPS_KEPT: "1" } });
  await bot.run(["sessions"]);
  bot.query(
    "INSERT OR IGNORE INTO identities (transport, external_id, user_id, created_at) VALUES ('telegram', '42', 1, 1)",
  );
  await bot.run(["token", "new"]);
  await bot.run(["backup", `backups/${daily(1)}`]);
  flipBit(bot.database, "sqlite_autoindex_tokens_1", bot.query("SELECT hash FROM tokens")[0].hash);
  for (const _ of ["first start", "second start"]) {
    const running = bot.start();
    await until(() => running.stderr.includes("The daily backup failed: the database is damaged"));
    await until(() => bot.chat.received.length > 0);
    await running.kill("SIGTERM");
  }
  expect(bot.chat.received.map(({ text }) => text)).toEqual([expect.stringContaining("the database is damaged")]);
  expect(backups(bot)).toEqual([daily(1)]);
  expect((await bot.run(["restore", `backups/${daily(1)}`, "--yes"])).code).toBe(0);
});

test.each([
  ["deleted", (athena) => ["", "-wal", "-shm"].map((suffix) => rmSync(athena.database + suffix, { force: true }))],
  ["emptied", (athena) => athena.query("DELETE FROM messages")],
])("a database that was %s pushes out no good copy", async (_, lose) => {
  const athena = installation({ env: { ATHENA_BACKUPS_KEPT: "1" } });
  await athena.run(["diary", "hello"]);
  await athena.run(["backup", `backups/${daily(1)}`]);
  lose(athena);
  await athena.run(["sessions"]);
  expect(await athena.run(["backup", "--daily"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("lost its contents"),
  });
  expect((await athena.run(["backup", "--daily"])).code).toBe(0);
  expect(backups(athena)).toEqual([`before-loss-${daily(1)}`, daily()]);
});

test("after the clock has gone back, today's copy is kept, and so are those from its future", async () => {
  const athena = installation({ env: { ATHENA_BACKUPS_KEPT: "1" } });
  await athena.run(["sessions"]);
  for (const days of [2, -400]) await athena.run(["backup", `backups/${daily(days)}`]);
  await athena.run(["backup", "--daily"]);
  expect(backups(athena)).toEqual([daily(), daily(-400)]);
});

test("an outbox that does not move fails doctor and status, and is told once", async () => {
  const athena = installation();
  const app = await startApp({ home: athena.home });
  const codes = async () =>
    Promise.all([["status"], ["doctor", "--no-check"]].map(async (args) => (await athena.run(args)).code));
  app.delivery.push({ channel: "telegram", address: "42" }, { kind: "notice", text: "hi" });
  expect(await codes()).toEqual([0, 0]);
  app.store.db.run("UPDATE outbox SET created_at = created_at - 600000");
  expect(await codes()).toEqual([1, 1]);
  const look = troubleWatch(app);
  await look();
  expect(notices(app)).toEqual([]);
  for (const _ of [1, 2]) await look();
  expect(notices(app)).toEqual([expect.stringContaining("Messages are not going out: 1 message unsent")]);
});

test("a key that was refused to a guest is told to the owner once", async () => {
  const app = await startApp();
  app.model.fallback = failure(401, "No auth credentials found");
  for (const _ of [1, 2]) {
    await expect(app.guest().say("hi")).rejects.toThrow("refused the key");
    await troubleWatch(app)();
  }
  expect(notices(app)).toEqual([expect.stringContaining("The provider refused the key")]);
});

test("a disk with no room for the next backup is told", async () => {
  const app = await startApp();
  const database = join(app.home, "sparse.db");
  writeFileSync(database, "");
  truncateSync(database, freeBytes(app.home) + 1e10);
  await troubleWatch({ ...app, config: { ...app.config, database } })();
  expect(notices(app)).toEqual([expect.stringContaining("The disk is nearly full")]);
});

test("trouble that comes and goes is news again only later, even if the clock goes back", async () => {
  const clock = manualClock();
  const app = await startApp({ clock });
  const bout = async (text) => {
    await report(app, "disk", undefined);
    await report(app, "disk", text);
  };
  await bout("first");
  await bout("same");
  clock.advance(DAY);
  await bout("second");
  clock.advance(-400 * DAY);
  await bout("third");
  expect(notices(app)).toEqual(["first", "second", "third"]);
});
