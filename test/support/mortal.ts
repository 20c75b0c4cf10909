// Athena with fixture tools, extra migrations and a way to die at an exact commit. `mortalBinary` compiles it as the real binary is compiled.
import { appendFileSync } from "node:fs";
import * as v from "valibot";
import { runCli } from "../../src/cli/index.ts";
import { defineTool } from "../../src/engine/tools/tool.ts";
import { WIRING, wire } from "../../src/main.ts";
import { MIGRATIONS } from "../../src/migrations.ts";
import { Db } from "../../src/store/db.ts";

const { EFFECTS_FILE, DIE_AT = "", EXTRA_MIGRATIONS = 0 } = process.env;

const bell = {
  description: "Has an effect outside the database.",
  schema: v.object({ tag: v.string() }),
  effect: "external",
  async run({ tag }) {
    appendFileSync(EFFECTS_FILE, `${tag}\n`);
    await Bun.sleep(1);
    return "rang";
  },
};
const tools = [
  defineTool({ name: "ring", ...bell }),
  defineTool({ name: "ring_if_approved", ...bell, consent: ({ tag }) => ({ summary: tag }) }),
];

/** A statement or a parameter that shows what a transaction is part of. */
const SIGNS = {
  commit: /^BEGIN/,
  turn: /^UPDATE runs SET stepped_at|^INSERT INTO (inbox|runs)/,
  reminder: /^UPDATE reminders/,
  delivery: /^DELETE FROM outbox/,
  approval: /^INSERT INTO approvals|^DELETE FROM approvals WHERE id/,
  compaction: /^compaction$|"type":"summary"/,
  migration: /^PRAGMA foreign_key_check/,
};

/** DIE_AT=KIND:before:N or KIND:after:N sends SIGKILL just before or after the Nth commit of that kind. */
function dieOnCue() {
  const [kind, moment, nth] = DIE_AT.split(":");
  let commits = 0;
  let isOfKind = false;
  const cue = (when) => {
    if (!isOfKind || when !== moment || commits !== Number(nth)) return;
    console.warn("dying on cue");
    process.kill(process.pid, "SIGKILL");
  };
  for (const method of ["run", "get", "all", "insert"]) {
    const original = Db.prototype[method];
    Db.prototype[method] = function (...words) {
      if (words[0] === "BEGIN IMMEDIATE") isOfKind = false;
      isOfKind ||= words.some((word) => typeof word === "string" && SIGNS[kind].test(word));
      if (words[0] !== "COMMIT") return original.apply(this, words);
      if (isOfKind) commits++;
      cue("before");
      const changes = original.apply(this, words);
      cue("after");
      return changes;
    };
  }
}

for (let number = 1; number <= EXTRA_MIGRATIONS; number++)
  MIGRATIONS.push(`CREATE TABLE IF NOT EXISTS migrated (number); INSERT INTO migrated VALUES (${number})`);
if (DIE_AT) dieOnCue();
process.exit(await runCli(process.argv.slice(2), { ...WIRING, wire: (config, role) => wire(config, role, { tools }) }));
