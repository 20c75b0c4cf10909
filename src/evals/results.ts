// The lines that `eval run --out` writes, one for each sample.
import * as v from "valibot";
import { invalid } from "../base/errors.ts";
import { shareOf } from "../base/statistics.ts";
import { parseJsonAs, readText } from "./json-file.ts";

/** Rates that differ by less are equal, so that 2 of 3 meets 0.6667. */
export const TOLERANCE = 0.0001;

/** As much of a line as is read back. */
const Result = v.object({
  git_sha: v.optional(v.string(), "dev"),
  env: v.nullish(v.string(), null),
  target: v.nullish(v.string(), null),
  model: v.nullish(v.string(), null),
  case_id: v.string(),
  kind: v.string(),
  tags: v.optional(v.array(v.string()), []),
  pass: v.boolean(),
  latency_ms: v.optional(v.number(), 0),
});
export type Result = v.InferOutput<typeof Result>;

export async function readResults(path: string): Promise<Result[]> {
  const results = (await readText(path))
    .split("\n")
    .flatMap((line, index) => (line.trim() === "" ? [] : parseJsonAs(Result, line, `${path}, line ${index + 1}`)));
  if (results.length === 0) throw invalid(`${path} holds no results`);
  return results;
}

export function passRate(results: readonly Pick<Result, "pass">[]): number {
  return shareOf(results, ({ pass }) => pass);
}
