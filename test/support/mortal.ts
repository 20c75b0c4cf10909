// Athena with a fixture tool and a way to die at an exact commit. `mortalBinary` compiles it as the real binary is compiled.
import { appendFileSync } from "node:fs";
import * as v from "valibot";
import { runCli } from "../../src/cli/index.ts";
import { defineTool } from "../../src/engine/tool.ts";
import { wire } from "../../src/wiring.ts";

const { EFFECTS_FILE, DIE_AT = "" } = process.env;

const ring = defineTool({
  name: "ring",
  description: "Has an effect outside the database.",
  schema: v.object({ tag: v.string() }),
  effect: "external",
  async run({ tag }) {
    appendFileSync(EFFECTS_FILE, `${tag}\n`);
    await Bun.sleep(1);
    return "rang";
  },
});

/** DIE_AT=before:N or after:N sends SIGKILL just before or after the Nth commit. */
function dieOnCue({ db }) {
  const run = db.run.bind(db);
  let commits = 0;
  const cue = (when) => DIE_AT === `${when}:${commits}` && process.kill(process.pid, "SIGKILL");
  db.run = (sql, ...params) => {
    if (sql !== "COMMIT") return run(sql, ...params);
    commits++;
    cue("before");
    const changes = run(sql);
    cue("after");
    return changes;
  };
}

process.exit(
  await runCli(process.argv.slice(2), async (config, role) => {
    const app = await wire(config, role, { tools: [ring] });
    dieOnCue(app.store);
    return app;
  }),
);
