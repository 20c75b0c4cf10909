import { percent } from "../base/statistics.ts";
import { count, printable } from "../base/text.ts";
import type { Change } from "../evals/compare.ts";
import type { Verdict } from "../evals/run.ts";
import { columns } from "./print.ts";

function passed(samples: readonly { pass: boolean }[]): string {
  return `${samples.filter(({ pass }) => pass).length}/${samples.length}`;
}

export function verdictTable(verdicts: readonly Verdict[]): string {
  const judged = verdicts.some(({ samples }) => samples.some(({ judge_reason }) => judge_reason !== undefined));
  const [heading, ...lines] = columns([
    ["case", "kind", "passed", "need", "status", judged ? "judge" : ""],
    ...verdicts.map(({ evalCase: { eval_case_id, kind }, samples, need, status }) => {
      const opinions = samples.flatMap(({ scores }) =>
        "judge_pass" in scores ? { pass: scores.judge_pass === 1 } : [],
      );
      return [eval_case_id, kind, passed(samples), percent(need), status, opinions.length > 0 ? passed(opinions) : ""];
    }),
  ]).split("\n");
  const rows = verdicts.flatMap(({ note, samples }, index) => {
    const unjudged = samples.find(({ scores, judge_reason }) => judge_reason !== undefined && !("judge" in scores));
    const notes = [note, unjudged && `not judged: ${unjudged.judge_reason}`];
    return [lines[index], ...notes.flatMap((text) => (text ? `      ${text}` : []))];
  });
  const tallies = Map.groupBy(verdicts, ({ status }) => status);
  const words = { PASS: "passed", FAIL: "failed", "FAIL (advisory)": "failed without gating", SKIPPED: "skipped" };
  const closing = [...tallies].map(([status, { length }]) => `${length} ${words[status]}`).join(", ");
  return printable([heading, ...rows, "", `${count(verdicts.length, "case")}: ${closing}`].join("\n"));
}

export function changeTable(subject: string, changes: readonly Change[]): string {
  const rate = (share: number | undefined): string => (share === undefined ? "-" : percent(share));
  const rows = changes.map(({ name, base, candidate, status }) => {
    const delta = base === undefined || candidate === undefined ? undefined : candidate - base;
    return [name, rate(base), rate(candidate), `${delta && delta > 0 ? "+" : ""}${rate(delta)}`, status];
  });
  return printable(columns([[subject, "base", "cand", "delta", "status"], ...rows]));
}
