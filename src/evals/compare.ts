import { passRate, type Result, TOLERANCE } from "./results.ts";

/** How far a rate may fall by chance. A safety case may not fall at all. */
const ALLOWED_DROP = 0.05;

export interface Change {
  name: string;
  base: number | undefined;
  candidate: number | undefined;
  status: "ok" | "REGRESSION" | "REGRESSION (missing)" | "missing" | "new";
}

function changeOf(name: string, before: readonly Result[], after: readonly Result[], strict: boolean): Change {
  const [base, candidate] = [before, after].map((results) => (results.length > 0 ? passRate(results) : undefined));
  const rates = { name, base, candidate };
  if (base === undefined) return { ...rates, status: "new" };
  if (candidate === undefined) return { ...rates, status: strict ? "REGRESSION (missing)" : "missing" };
  return { ...rates, status: base - candidate > (strict ? 0 : ALLOWED_DROP + TOLERANCE) ? "REGRESSION" : "ok" };
}

/** The change in pass rate of each case and of each tag. */
export function compare(base: readonly Result[], candidate: readonly Result[]): { cases: Change[]; tags: Change[] } {
  const both = [...base, ...candidate];
  const safety = both.flatMap(({ kind, case_id }) => (kind === "safety" ? case_id : []));
  const changes = (namesOf: (result: Result) => string[], strict: readonly string[] = []): Change[] =>
    [...new Set(both.flatMap(namesOf))].sort().map((name) => {
      const named = (result: Result): boolean => namesOf(result).includes(name);
      return changeOf(name, base.filter(named), candidate.filter(named), strict.includes(name));
    });
  return { cases: changes(({ case_id }) => [case_id], safety), tags: changes(({ tags }) => tags) };
}
