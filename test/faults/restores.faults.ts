// Restores after kills and damage, at length. Each process runs under a cap on its memory.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { mortalInstallation } from "../support/crashes.ts";
import { seeded } from "../support/wait.ts";

const MAX_RESIDENT_BYTES = 300e6;
const random = seeded(Number(process.env.SEED ?? 1));

/** Runs a command, and kills it if it passes the cap. */
async function capped(athena, args, options) {
  const running = athena.spawn(args, options);
  const check = async () => {
    const status = await Bun.file(`/proc/${running.child.pid}/status`)
      .text()
      .catch(() => "");
    if (Number(/VmRSS:\s+(\d+)/.exec(status)?.[1]) * 1024 > MAX_RESIDENT_BYTES) void running.kill();
  };
  const watch = setInterval(() => void check(), 50);
  const code = await running.exited;
  clearInterval(watch);
  expect(running.child.resourceUsage().maxRSS, `the memory of ${args[0]}`).toBeLessThan(MAX_RESIDENT_BYTES);
  return { code, stdout: running.stdout, stderr: running.stderr };
}

const succeeds = async (...args) => expect(await capped(...args)).toMatchObject({ code: 0 });

/** `copy.db` holds a chat and two tokens, of which the database has since revoked one. */
async function withRevokedToken() {
  const athena = installation();
  for (const args of [
    ["diary", "hello"],
    ["token", "new"],
    ["token", "new"],
    ["backup", "copy.db"],
    ["token", "revoke", "2"],
  ])
    await succeeds(athena, args);
  athena.query("PRAGMA wal_checkpoint(TRUNCATE)");
  return athena;
}

test("whichever bit flips, a backup that is taken restores, and so does the good one over the damage", async () => {
  const athena = await withRevokedToken();
  const sound = readFileSync(athena.database);
  const inUse = [...sound.keys()].filter((at) => sound[at] !== 0);
  const seen = { taken: 0, refused: 0, listed: 0 };
  for (let flip = 0; flip < 60; flip++) {
    const at = inUse[Math.floor(random() * inUse.length)];
    for (const name of ["agent.db-wal", "agent.db-shm", "flipped.db"]) rmSync(join(athena.home, name), { force: true });
    writeFileSync(athena.database, sound.with(at, sound[at] ^ (1 << Math.floor(random() * 8))));
    const isTaken = (await capped(athena, ["backup", "flipped.db"])).code === 0;
    seen[isTaken ? "taken" : "refused"]++;
    if (isTaken) {
      const elsewhere = await capped(installation(), ["restore", join(athena.home, "flipped.db"), "--yes"]);
      expect(elsewhere, `byte ${at}`).toMatchObject({ code: 0 });
    }
    const restored = await capped(athena, ["restore", "copy.db", "--yes"]);
    expect(restored, `byte ${at}`).toMatchObject({ code: 0 });
    if (restored.stdout.includes("Check who has access")) seen.listed++;
    else expect(athena.query("SELECT id FROM tokens WHERE id = 2"), `byte ${at}`).toEqual([]);
    expect(athena.query("SELECT content FROM messages WHERE role = 'user'"), `byte ${at}`).toEqual([
      { content: "hello" },
    ]);
  }
  console.log(seen);
  expect(Math.min(seen.taken, seen.refused)).toBeGreaterThan(0);
});

test("a restore that is killed at any instant has happened or not, and revives no token", async () => {
  const athena = await withRevokedToken();
  const started = performance.now();
  await succeeds(athena, ["restore", "copy.db", "--yes"]);
  const takes = performance.now() - started;
  const outcomes = new Set();
  for (let kill = 0; kill < 40; kill++) {
    await athena.run(["sessions", "new", "late"]);
    const restoring = athena.spawn(["restore", "copy.db", "--yes"]);
    await Bun.sleep(random() * takes * 1.5);
    await restoring.kill();
    const { stdout } = await capped(athena, ["sessions"]);
    expect(stdout).toContain("diary");
    outcomes.add(stdout.includes("late"));
    expect(athena.query("SELECT id FROM tokens")).toEqual([{ id: 1 }]);
    expect(athena.query("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
  }
  expect(outcomes.size).toBe(2);
});

const CUES = [
  "compaction:before:1",
  "compaction:after:1",
  "compaction:before:2",
  ...[2, 3, 4, 5, 6, 7].map((nth) => `turn:after:${nth}`),
];

test.each(CUES)("a backup of what a kill at %s left repeats nothing when it is restored", async (cue) => {
  const athena = mortalInstallation({ ATHENA_COMPACT_TOKENS: "2000" });
  const doomed = await athena.serve({ env: { DIE_AT: cue } });
  const id = await doomed.api.newSession();
  for (let turn = 0; await doomed.api.say(id, `turn-${turn} ${"word ".repeat(600)}`).catch(() => false); turn++)
    expect(turn).toBeLessThan(30);
  await doomed.exited;
  await succeeds(athena, ["backup", "copy.db"]);
  const heir = await athena.serve();
  await athena.settled();
  await heir.kill();
  const rung = athena.rung();

  await succeeds(athena, ["restore", "copy.db", "--yes"]);
  const { api } = await athena.serve();
  await athena.settled();
  expect(athena.rung()).toEqual(rung);
  expect((await api.say(id, "turn-99")).body.reply).toBe("done turn-99");
  expect(athena.rung()).toEqual([...rung, "turn-99/1", "turn-99/2"]);
});

test.each(["before", "after"])(
  "a restore that is killed just %s its migration commits can be run again",
  async (when) => {
    const athena = mortalInstallation();
    const old = Bun.gunzipSync(readFileSync(join(import.meta.dir, "../fixtures/format-1.db.gz")));
    for (const name of ["copy.db", "agent.db"]) writeFileSync(join(athena.home, name), old);
    athena.query("DELETE FROM tokens");
    const env = { DIE_AT: `migration:${when}:1` };
    for (const args of [["restore", "copy.db", "--yes"], ["sessions"]])
      expect((await athena.run(args, { env })).stderr).toContain("dying on cue");
    await succeeds(athena, ["restore", "copy.db", "--yes"]);
    expect(athena.query("SELECT id FROM tokens")).toEqual([]);
    expect(athena.query("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
    await succeeds(athena, ["fresh", "turn-1"]);
  },
);

test("a workspace of over 4 GiB moves house within the cap", async () => {
  const [athena, next] = [installation(), installation()];
  await athena.run(["sessions"]);
  mkdirSync(join(athena.home, "workspaces/user-1"), { recursive: true });
  const [large, file] = ["workspaces/user-1/large", join(tempDir(), "all.tar.gz")];
  const ending = randomBytes(1e7);
  writeFileSync(join(athena.home, large), "");
  truncateSync(join(athena.home, large), 2 ** 32);
  for (let piece = 0; piece < 40; piece++) appendFileSync(join(athena.home, large), ending);
  await succeeds(athena, ["backup", "--all", file]);
  await succeeds(next, ["restore", file, "--yes"]);
  expect(statSync(join(next.home, large)).size).toBe(2 ** 32 + 4e8);
  expect(ending.equals(await Bun.file(join(next.home, large)).slice(-1e7).bytes())).toBe(true);
}, 300_000);
