// A turn with every kind of effect, and what must hold however often its process is killed.
import { expect } from "bun:test";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "../../scripts/build.ts";
import { installation } from "./binary.ts";
import { tempDir } from "./cleanup.ts";
import { apart, call, said } from "./fake-model.ts";
import { until } from "./wait.ts";

let built;

function mortalBinary() {
  if (!built) build((built = resolve("dist/test/mortal")), { entry: "test/support/mortal.ts" });
  return built;
}

const meal = (description) => ({
  name: "calorie_log",
  args: { meal: { description, consumed_date: "2027-01-01", source: "user" } },
});

/** The tag that a user's message opens with, or the one in a reply's calls, with the steps that it has taken. */
function tagIn(message) {
  if (message.role === "user") return /^((?:turn|ask)-\d+)/.exec(said(message));
  return /((?:turn|ask)-\d+)(?:\/(\d))?/.exec(JSON.stringify(message.tool_calls ?? []));
}

/**
 * Answers from the request alone, as a model does, so a resumed turn gets the same plan.
 * `turn-N` takes two steps of tools, and `ask-N` makes one call that needs approval.
 */
export function multiToolTurn(request) {
  if (request.toolNames.length === 0) return "A summary.";
  if (request.toolNames.includes("get_weather")) return call("get_weather", { city: "Oslo" });
  const isApproved = (message) => said(message).includes("ring_if_approved has now run");
  const latest = apart(request).findLast((message) => tagIn(message) || isApproved(message));
  if (isApproved(latest)) return "It rang.";
  const [, tag, steps = 0] = tagIn(latest);
  if (tag.startsWith("ask")) return call("ring_if_approved", { tag });
  const ring = (step) => ({ name: "ring", args: { tag: `${tag}/${step}` } });
  const plan = [
    { calls: [{ name: "now" }, { name: "add", args: { a: 1, b: 2 } }, meal(`${tag}/1`), ring(1)] },
    { calls: [ring(2), meal(`${tag}/2`)] },
  ];
  return plan[steps] ?? `done ${tag}`;
}

export function mortalInstallation(env = {}) {
  const home = tempDir();
  const effects = join(home, "effects");
  writeFileSync(effects, "");
  // A rebuild must not change the program under test.
  const binary = join(tempDir(), "athena");
  copyFileSync(mortalBinary(), binary);
  const athena = installation({ home, binary, env: { EFFECTS_FILE: effects, ...env } });
  athena.model.fallback = multiToolTurn;

  const column = (sql, ...params) =>
    athena
      .query(sql, ...params)
      .map((row) => Object.values(row)[0])
      .sort();
  const rung = () => readFileSync(effects, "utf8").split("\n").filter(Boolean);

  /** Resolves once no run is going and no input waits. */
  const settled = () =>
    until(
      () =>
        column("SELECT 1 FROM runs WHERE status = 'running' UNION SELECT 1 FROM inbox WHERE run_id IS NULL").length ===
        0,
      "every turn to end",
    );

  /**
   * Each of these turns was asked once and finished, each meal was stored once, and no bell rang twice or unrecorded.
   * Turns that were `givenUp` need not have finished.
   */
  const expectIntact = (tags, givenUp = []) => {
    const kept = (values) => values.filter((value) => !givenUp.includes(value.split("/")[0]));
    const steps = kept(tags.flatMap((tag) => [`${tag}/1`, `${tag}/2`])).sort();
    expect(column("SELECT content FROM messages WHERE role = 'user' AND content LIKE 'turn-%'")).toEqual(
      tags.toSorted(),
    );
    expect(
      column("SELECT substr(content, 6) FROM messages WHERE role = 'assistant' AND content LIKE 'done turn-%'"),
    ).toEqual(kept(tags).sort());
    const meals = column("SELECT description FROM calorie_logs");
    expect(kept(meals)).toEqual(steps);
    for (const effect of [meals, rung()]) expect(effect).toEqual([...new Set(effect)]);
    const results = column(
      `SELECT coalesce(detail ->> 'status', 'ran') FROM messages JOIN runs USING (run_id)
       WHERE detail ->> 'name' = 'ring' AND runs.status = 'ok'`,
    );
    expect(results).toHaveLength(steps.length);
    expect(results).not.toContain("failed");
    const ran = results.filter((status) => status === "ran").length;
    expect(kept(rung()).filter((tag) => tag.startsWith("turn")).length).toBeGreaterThanOrEqual(ran);
    expect(column("PRAGMA integrity_check")).toEqual(["ok"]);
    return { unknown: results.length - ran };
  };
  return { ...athena, column, rung, settled, expectIntact };
}
