import { expect, test } from "bun:test";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { never, said } from "../support/fake-model.ts";
import { fakeTelegram } from "../support/fake-telegram.ts";
import { until } from "../support/wait.ts";
import { faultyBuild, nextBuild, script, traffic, upgradable } from "./support.ts";

const versionOf = async (server) => (await server.api.get("/version").catch(() => undefined))?.body.version;
const isWrecked = (athena) => athena.query("PRAGMA user_version")[0].user_version === 999;
const carriesOn = (load, more = 3) => {
  const target = load.acknowledged.length + more;
  return until(() => load.acknowledged.length >= target, "more messages to be answered");
};

test("broken builds under traffic lose no acknowledged message, and a good one then takes over", async () => {
  const athena = upgradable();
  const server = await athena.serve();
  const [version, inode] = [await versionOf(server), statSync(athena.binary).ino];
  const load = await traffic(server.api);

  for (const [fault, reason] of [
    ["crash", "no such column: oops"],
    ["turns", "it ended with status 1"],
  ]) {
    await carriesOn(load);
    const { code, stderr } = await athena.run(["upgrade", faultyBuild(fault)]);
    expect(stderr).toContain(reason);
    expect(stderr).toContain("The binary and the database are as they were, and Athena is running again.");
    expect([code, await versionOf(server), statSync(athena.binary).ino]).toEqual([1, version, inode]);
  }

  await carriesOn(load);
  expect(await athena.run(["upgrade", nextBuild()])).toMatchObject({
    code: 0,
    stdout: "Athena 9.9.9 is installed and running.\n",
  });
  expect([await versionOf(server), server.child.exitCode]).toEqual(["9.9.9", null]);
  await carriesOn(load);
  expect(await load.stop()).toEqual([]);
  expect(readdirSync(dirname(athena.binary)).sort()).toEqual(["athena", "athena.previous"]);
  expect(readdirSync(join(athena.home, "backups"))).toHaveLength(3);
});

test("a turn in flight finishes first, and every service on the database is held", async () => {
  const athena = upgradable();
  const [server, second] = [await athena.serve(), await athena.serve({ env: { ATHENA_ADDR: "127.0.0.1:0" } })];
  const slow = Promise.withResolvers();
  athena.model.script(() => slow.promise);
  const turn = server.api.say(await server.api.newSession(), "take your time");
  await until(() => athena.model.requests.length === 1);
  // An open page keeps a stream, which must not hold up the upgrade.
  expect((await server.api.raw("GET", `/sessions/${await server.api.newSession()}/events`)).status).toBe(200);
  const upgrade = athena.spawn(["upgrade", nextBuild()]);
  await until(() => server.stderr.includes("stopping for an upgrade"));
  expect((await athena.run(["sessions", "new", "meanwhile"])).stderr).toContain("an upgrade or a restore is under way");
  expect(upgrade.stderr).not.toContain("Backed up");
  slow.resolve("done");
  expect((await turn).status).toBe(200);
  expect(await upgrade.exited).toBe(0);
  expect(second.stderr.match(/listening on/g)).toHaveLength(2);
  expect(athena.model.requests).toHaveLength(1);
});

test.each([
  ["the upgrade", ({ upgrade }) => upgrade.kill()],
  [
    "the upgrade and the service, as in a power cut",
    ({ upgrade, server, trial }) => Promise.all([server.kill(), upgrade.kill(), process.kill(trial, "SIGKILL")]),
  ],
])("killing %s during the trial leaves a working install", async (_who, kill) => {
  const athena = upgradable();
  let server = await athena.serve();
  const id = await server.api.newSession();
  await server.api.say(id, "remember me");
  const upgrade = athena.spawn(["upgrade", faultyBuild("hang")]);
  await until(() => upgrade.stderr.includes("Trying") && isWrecked(athena));
  await kill({ upgrade, server, trial: athena.query("SELECT pid FROM processes ORDER BY rowid DESC")[0].pid });
  if (server.child.signalCode) server = await athena.serve();
  await until(() => versionOf(server));
  expect((await server.api.say(id, "still there?")).status).toBe(200);
  expect((await server.api.messages(id))[0].content).toBe("remember me");
  expect(existsSync(`${athena.database}.restore`)).toBe(false);
});

test("a build on probation adopts no run, takes no input and sends nothing", async () => {
  const telegram = fakeTelegram({ allow: [42] });
  const athena = installation({ env: telegram.env });
  athena.model.script(never);
  const server = await athena.serve();
  const id = await server.api.newSession();
  server.api.say(id, "unfinished").catch(() => {});
  await until(() => athena.model.requests.length === 1);
  await server.kill();
  athena.query(
    `INSERT INTO outbox (channel, address, payload, created_at) VALUES ('telegram', '42', '{"kind":"notice","text":"unsent"}', 0)`,
  );
  athena.query(
    "INSERT INTO reminders (user_id, kind, text, status, next_run_at, created_at, updated_at) VALUES (1, 'notify', 'due', 'active', 0, 0, 0)",
  );

  const trial = await athena.serve({ args: ["start"], env: { ATHENA_PROBATION: "1" }, stdin: "pipe" });
  expect((await trial.api.say(id, "hello")).status).toBe(503);
  await trial.child.stdin.end();
  expect(await trial.exited).toBe(0);
  expect(athena.query("SELECT epoch, reminders.status FROM runs, reminders")).toEqual([{ epoch: 0, status: "active" }]);
  expect([athena.model.requests.length, telegram.calls]).toEqual([1, []]);
});

test("the bot answers each message once across a failed upgrade and a good one", async () => {
  const telegram = fakeTelegram({ allow: [42] });
  const athena = upgradable(telegram.env);
  athena.model.fallback = ({ last }) => `re: ${said(last)}`;
  await athena.serve({ args: ["start"] });
  const chat = telegram.chat(42);
  for (const [text, build] of Object.entries({ first: faultyBuild("crash"), second: nextBuild() })) {
    const upgrade = athena.spawn(["upgrade", build]);
    await until(() => upgrade.stderr.includes("Trying"));
    chat.say(text);
    await upgrade.exited;
    await chat.next();
  }
  expect(telegram.callsTo("sendMessage").map(({ text }) => text)).toEqual(["re: first", "re: second"]);
});

test("a trial does not go through the machine's proxy", async () => {
  using proxy = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("no", { status: 403 }) });
  expect(await upgradable({ HTTP_PROXY: proxy.url.origin }).run(["upgrade", nextBuild()])).toMatchObject({ code: 0 });
});

test("with no service running, a build that never gets healthy is given up on", async () => {
  const athena = upgradable();
  await athena.run(["sessions", "new", "kept"]);
  const stuck = script(
    join(tempDir(), "stuck"),
    `[ "$1" = --version ] && echo athena 9 && exit\necho junk >${athena.database}\nexec /bin/sleep 600`,
  );
  expect((await athena.run(["upgrade", stuck, "--timeout", "0.3"])).stderr).toContain("not healthy within 0.3 s");
  expect((await athena.run(["sessions"])).stdout).toContain("kept");
});

test("a failed upgrade before first use leaves no database that only the new build can read", async () => {
  const athena = upgradable();
  expect((await athena.run(["upgrade", faultyBuild("crash")])).stderr).toContain("failed its trial");
  expect(await athena.run(["default", "hello"])).toMatchObject({ code: 0, stdout: "ok\n" });
});

test("a file that is no working Athena is refused before anything stops", async () => {
  const athena = upgradable();
  const server = await athena.serve();
  const junk = join(tempDir(), "junk");
  writeFileSync(junk, "\x7fELF, cut short");
  for (const [words, complaint] of [
    [[junk], "not an Athena that runs on this"],
    [[script(`${junk}.sh`, "echo hermes 1.0")], "hermes 1.0"],
    [[nextBuild(), "--sha256", "0".repeat(64)], "does not have that checksum"],
    [[`${junk}.absent`], "there is no file at"],
    [[junk, "--timeout", "soon"], "--timeout is a number"],
  ]) {
    expect(await athena.run(["upgrade", words].flat())).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(complaint),
    });
  }
  expect(server.stderr).not.toContain("stopping");
  expect(readdirSync(dirname(athena.binary))).toEqual(["athena"]);
});

test("it refuses while a terminal session or another binary has the database", async () => {
  const athena = upgradable();
  const other = await installation({ home: athena.home }).serve();
  expect((await athena.run(["upgrade", nextBuild()])).stderr).toContain("upgrade with that one");
  await other.kill();
  await athena.terminal([]).sees("restored");
  expect((await athena.run(["upgrade", nextBuild()])).stderr).toContain(
    "a terminal chat or another command has the database open",
  );
});
