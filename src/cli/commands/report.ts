import { existsSync } from "node:fs";
import * as v from "valibot";
import { invalid, notFound } from "../../base/errors.ts";
import { wholeText } from "../../base/fields.ts";
import { amount, totalOf } from "../../base/money.ts";
import { parse } from "../../base/parse.ts";
import { sentence } from "../../base/sentence.ts";
import { percent } from "../../base/statistics.ts";
import { count, printable } from "../../base/text.ts";
import { type Result, readResults } from "../../evals/results.ts";
import { callsInFiles, SANDBOX_SPANS, sandboxReport, TOOL_SPANS, toolReport } from "../../ops/reports/calls.ts";
import { evalReport } from "../../ops/reports/evals.ts";
import { type Call, toolCallsInDatabase } from "../../store/reports/calls.ts";
import { costReport } from "../../store/reports/cost.ts";
import { startOfLast } from "../../telemetry/file-names.ts";
import { command, group } from "../command.ts";
import { bar, barsOf, cost, duration, estimateNote, table } from "../figures.ts";
import { print, remark } from "../print.ts";
import { JSON_FLAG, onlyUser } from "./runs.ts";

const PERIOD = {
  ...JSON_FLAG,
  days: { type: "string", default: "30", description: "UTC days to cover, today included" },
} as const;
const FROM_FILES = {
  ...PERIOD,
  dir: { type: "string", description: "The telemetry folder, instead of ATHENA_TELEMETRY_DIR" },
} as const;
const RESULTS_FOLDER = "evals/results";

interface Period {
  days: string;
  json?: boolean;
}

function since(period: Period): number {
  return startOfLast(parse(v.object({ days: wholeText(1, 36_500) }), period).days, Date.now());
}

function show(rows: readonly object[], { json, days }: Period, render: () => string): void {
  if (json) print(JSON.stringify(rows, null, 2));
  else print(rows.length > 0 ? render() : `Nothing in the last ${count(Number(days), "day")}.`);
}

async function spansIn(directory: string, names: RegExp, period: Period): Promise<Call[]> {
  const { calls, damaged } = await callsInFiles(directory, names, since(period));
  if (damaged > 0) remark(`warning: left out ${count(damaged, "damaged line")} in ${directory}`);
  return calls;
}

const costCommand = command({
  summary: "Runs, failures, model calls, tokens and cost, by day and model",
  args: PERIOD,
  async run(args, host) {
    const rows = costReport((await host.store()).db, since(args), await onlyUser(host));
    const priced = rows.flatMap((row) => totalOf(row) ?? []);
    const lines = table(rows, {
      day: (row) => row.day,
      model: (row) => row.model,
      runs: (row) => row.runs,
      failed: (row) => row.failures,
      calls: (row) => row.model_calls,
      tokens: (row) => row.tokens,
      cost: (row) => cost(row),
      "": barsOf(rows, (row) => (priced.length > 0 ? (totalOf(row) ?? 0) : row.tokens)),
    });
    const spent = amount(
      Math.sumPrecise(priced),
      rows.some((row) => row.estimated_usd),
    );
    const total =
      priced.length > 0
        ? sentence(`${spent} in all`) + estimateNote(rows)
        : "The provider reports no cost, so the bars show tokens.";
    show(rows, args, () => `${lines}\n\n${total}`);
  },
});

const toolsCommand = command({
  summary: "Calls, latency and errors of each tool, from the telemetry files or else the database",
  args: FROM_FILES,
  async run(args, host) {
    const { ATHENA_TELEMETRY_DIR, ATHENA_ENV = null } = await host.config();
    const userId = await onlyUser(host);
    const kept = ATHENA_TELEMETRY_DIR && existsSync(ATHENA_TELEMETRY_DIR) ? ATHENA_TELEMETRY_DIR : undefined;
    // Only the database knows whose a call was.
    const directory = userId === null ? (args.dir ?? kept) : undefined;
    const rows = toolReport(
      directory
        ? await spansIn(directory, TOOL_SPANS, args)
        : toolCallsInDatabase((await host.store()).db, since(args), ATHENA_ENV, userId),
    );
    const lines = table(rows, {
      env: (row) => row.env,
      tool: (row) => row.tool,
      calls: (row) => row.calls,
      errors: (row) => percent(row.error_rate),
      p50: (row) => duration(row.p50_ms),
      p95: (row) => duration(row.p95_ms),
      "": barsOf(rows, (row) => row.p95_ms),
    });
    const source = directory ? `the daily files in ${printable(directory)}, as far back as they go` : "the database";
    show(rows, args, () => `${lines}\n\nFrom ${source}.`);
  },
});

const sandboxCommand = command({
  summary: "Sandbox and browser failures by day, from the telemetry files",
  args: FROM_FILES,
  async run(args, host) {
    const directory = args.dir ?? (await host.config()).ATHENA_TELEMETRY_DIR;
    if (!directory)
      throw invalid("this report reads spans; set ATHENA_TELEMETRY_DIR to keep them, or name a folder with --dir");
    if (host.userFlag) throw invalid("this report covers all users, so it takes no --user");
    const rows = sandboxReport(await spansIn(directory, SANDBOX_SPANS, args));
    const lines = table(rows, {
      day: (row) => row.day,
      env: (row) => row.env,
      calls: (row) => row.calls,
      failed: (row) => row.failures,
      rate: (row) => percent(row.failure_rate),
      "": (row) => bar(row.failure_rate),
    }).split("\n");
    const errorsUnder = (index: number): string[] =>
      rows[index - 1]?.sample_errors.map((error) => `      ${printable(error).replaceAll("\n", " ")}`) ?? [];
    show(rows, args, () => lines.flatMap((line, index) => [line, ...errorsUnder(index)]).join("\n"));
  },
});

const evalsCommand = command({
  summary: `Pass rates by commit and by case, from the result files named or else those in ${RESULTS_FOLDER}`,
  args: JSON_FLAG,
  variadic: true,
  async run({ _: named, json }) {
    const kept = existsSync(RESULTS_FOLDER) ? [...new Bun.Glob(`${RESULTS_FOLDER}/*.jsonl`).scanSync()] : [];
    const files = named.length > 0 ? named : kept;
    if (files.length === 0)
      throw notFound(`there are no results in ${RESULTS_FOLDER}; name the files that \`athena eval run --out\` wrote`);
    const { commits, cases } = evalReport((await Promise.all(files.map(readResults))).flat());
    if (json) return print(JSON.stringify({ commits, cases }, null, 2));
    const rate = {
      samples: (row: { samples: number }) => row.samples,
      passed: (row: { pass_rate: number }) => percent(row.pass_rate),
      "": (row: { pass_rate: number }) => bar(row.pass_rate),
    };
    const player = {
      target: (row: Pick<Result, "target">) => row.target,
      model: (row: Pick<Result, "model">) => row.model,
    };
    print(
      table(commits, {
        commit: (row) => row.git_sha,
        env: (row) => row.env,
        ...player,
        p95: (row) => duration(row.p95_ms),
        ...rate,
      }),
    );
    print(
      `\n${table(cases, { case: (row) => row.case_id, ...player, always: (row) => (row.all_passed ? "yes" : "no"), ...rate })}`,
    );
  },
});

export const report = group({
  cost: costCommand,
  tools: toolsCommand,
  sandbox: sandboxCommand,
  evals: evalsCommand,
});
