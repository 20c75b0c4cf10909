import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { installation } from "../support/binary.ts";

const CASES = join(import.meta.dir, "../../evals/cases");

test("every shipped case replays, with no key and no program on the PATH", async () => {
  const athena = installation({ env: { OPENROUTER_API_KEY: undefined, ATHENA_TIMEZONE: "Pacific/Chatham" } });
  const { code, stdout } = await athena.run(["eval", "run", "--cases", CASES]);
  const { length } = readdirSync(CASES);
  expect(stdout, "after changing a tool's result on purpose, run `athena eval record --scripted`").toEndWith(
    `${length} cases: ${length} passed\n`,
  );
  expect(code).toBe(0);
});
