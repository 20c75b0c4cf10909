// A turn with every kind of effect, and what must hold however often its process is killed.
import { expect } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { build } from "../../scripts/build.ts";
import { installation } from "./binary.ts";
import { tempDir } from "./cleanup.ts";
import { said } from "./fake-model.ts";

let built;

function mortalBinary() {
  if (!built) build((built = resolve("dist/test/mortal")), { entry: "test/support/mortal.ts" });
  return built;
}

const meal = (description) => ({
  name: "calorie_log",
  args: { meal: { description, consumed_date: "2027-01-01", source: "user" } },
});

/** Answers from the request alone, as a model does, so a resumed turn gets the same plan. The user's text is the turn's tag. */
export function multiToolTurn({ messages }) {
  const start = messages.findLastIndex((message) => message.role === "user" && /^turn-/.test(said(message)));
  const tag = said(messages[start]);
  const steps = messages.slice(start).filter(({ role }) => role === "assistant").length;
  const plan = [
    {
      calls: [
        { name: "now" },
        { name: "add", args: { a: 1, b: 2 } },
        meal(`${tag}/1`),
        { name: "ring", args: { tag: `${tag}/1` } },
      ],
    },
    { calls: [{ name: "ring", args: { tag: `${tag}/2` } }, meal(`${tag}/2`)] },
  ];
  return plan[steps] ?? `done ${tag}`;
}

export function mortalInstallation(env = {}) {
  const home = tempDir();
  const effects = join(home, "effects");
  writeFileSync(effects, "");
  const athena = installation({ home, binary: mortalBinary(), env: { EFFECTS_FILE: effects, ...env } });
  athena.model.fallback = multiToolTurn;

  /** Each of these turns was asked once and finished, each meal was stored once, and no bell rang twice or unrecorded. */
  const expectIntact = (tags) => {
    const column = (sql) =>
      athena
        .query(sql)
        .map((row) => Object.values(row)[0])
        .sort();
    const steps = tags.flatMap((tag) => [`${tag}/1`, `${tag}/2`]).sort();
    expect(column("SELECT content FROM messages WHERE role = 'user' AND content LIKE 'turn-%'")).toEqual(
      tags.toSorted(),
    );
    expect(
      column("SELECT substr(content, 6) FROM messages WHERE role = 'assistant' AND content LIKE 'done turn-%'"),
    ).toEqual(tags.toSorted());
    expect(column("SELECT description FROM calorie_logs")).toEqual(steps);
    const rung = readFileSync(effects, "utf8").split("\n").filter(Boolean);
    expect(rung).toEqual([...new Set(rung)]);
    const results = column(
      "SELECT coalesce(detail ->> 'status', 'ran') FROM messages WHERE detail ->> 'name' = 'ring'",
    );
    expect(results).toHaveLength(steps.length);
    expect(results).not.toContain("failed");
    expect(rung.length).toBeGreaterThanOrEqual(results.filter((status) => status === "ran").length);
    expect(column("PRAGMA integrity_check")).toEqual(["ok"]);
    return { unknown: results.filter((status) => status === "unknown").length };
  };
  return { ...athena, expectIntact };
}
