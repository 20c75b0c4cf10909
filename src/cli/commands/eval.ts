import { appendFileSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import { invalid } from "../../base/errors.ts";
import { wholeText } from "../../base/fields.ts";
import { parse } from "../../base/parse.ts";
import { count, dollars, printable, shortId } from "../../base/text.ts";
import { EvalBudget } from "../../evals/budget.ts";
import { capture } from "../../evals/capture.ts";
import { type Case, CaseId, loadCases } from "../../evals/cases.ts";
import { compare } from "../../evals/compare.ts";
import { grade } from "../../evals/graders.ts";
import { writeJson } from "../../evals/json-file.ts";
import { type Judge, modelJudge } from "../../evals/judge.ts";
import { readResults } from "../../evals/results.ts";
import { runCases, type Sample } from "../../evals/run.ts";
import type { Harness } from "../../evals/stage.ts";
import { realProvider, recorder, rescript, targetNamed } from "../../evals/targets.ts";
import { command, group } from "../command.ts";
import { changeTable, verdictTable } from "../eval-tables.ts";
import type { Host } from "../host.ts";
import { print, remark } from "../print.ts";
import { existingSession } from "./sessions.ts";

const FOLDER = { cases: { type: "string", default: "evals/cases", description: "The folder of cases" } } as const;
const SELECTION = {
  ...FOLDER,
  case: { type: "string", valueHint: "ID,…", description: "Only these cases" },
  tag: { type: "string", valueHint: "TAG,…", description: "Only the cases with one of these tags" },
} as const;
/** A replay is usually quick, so it shows its progress only after this long. */
const QUIET_MS = 3 * SECOND;

function selected(flags: { cases: string; case?: string; tag?: string }): Promise<Case[]> {
  return loadCases({ directory: flags.cases, ids: flags.case?.split(/\s*,\s*/), tags: flags.tag?.split(/\s*,\s*/) });
}

async function harnessOf(host: Host): Promise<Harness> {
  const config = await host.config();
  return { config, budget: new EvalBudget(config.ATHENA_DAILY_USD), wire: host.wire };
}

function remarkOnSpending({ budget }: Harness): void {
  if (budget.spentUsd > 0) remark(`This cost about ${dollars(budget.spentUsd)}.`);
}

async function judgeOf(host: Host, harness: Harness): Promise<Judge> {
  const { ATHENA_JUDGE_MODEL, AGENT_MODEL } = harness.config;
  const model = ATHENA_JUDGE_MODEL ?? AGENT_MODEL ?? (await host.app()).agent.defaultModel;
  return modelJudge(realProvider(harness), model, harness.budget);
}

/** Proves that the file can be written before anything is paid for. Its old lines stay until there is a new one. */
function resultWriter(path: string): (sample: Sample, isFirst: boolean) => void {
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, "");
  return (sample, isFirst) => appendFileSync(path, `${JSON.stringify(sample)}\n`, { flag: isFirst ? "w" : "a" });
}

const runCommand = command({
  summary: "Run the cases and grade them",
  args: {
    target: {
      type: "string",
      default: "replay",
      description: 'replay, live, or a server\'s address, as "eval" or --user NAME',
    },
    ...SELECTION,
    k: { type: "string", default: "1", description: "Samples of each case" },
    judge: { type: "boolean", description: "Also have a model score each rubric" },
    out: { type: "string", valueHint: "FILE", description: "Write a JSON line for each sample" },
  },
  async run(args, host) {
    const { k } = parse(v.object({ k: wholeText(1, 1000) }), args);
    const harness = await harnessOf(host);
    const target = targetNamed(args.target, harness, host.userFlag);
    const cases = await selected(args);
    const judge = args.judge ? await judgeOf(host, harness) : undefined;
    const write = args.out === undefined ? undefined : resultWriter(args.out);
    const quietUntil = target.name === "replay" && !judge ? performance.now() + QUIET_MS : 0;
    const onSample = (sample: Sample, done: number, total: number): void => {
      write?.(sample, done === 1);
      const outcome = `${sample.pass ? "passed" : "failed"} in ${(sample.latency_ms / SECOND).toFixed(1)} s`;
      if (performance.now() >= quietUntil) remark(`[${done}/${total}] ${sample.case_id} ${outcome}`);
    };
    const { verdicts, cause } = await runCases(cases, { config: harness.config, target, k, judge, onSample });
    if (verdicts.length > 0) print(verdictTable(verdicts));
    remarkOnSpending(harness);
    if (cause) throw cause;
    if (verdicts.every(({ status }) => status === "SKIPPED")) throw invalid("no case could run on this target");
    return verdicts.some(({ status }) => status === "FAIL") ? 1 : 0;
  },
});

const recordCommand = command({
  summary: "Record cassettes from the real model. One that fails its case is not written",
  args: {
    ...SELECTION,
    scripted: { type: "boolean", description: "Call no model: give the scripted cassettes today's tool results" },
  },
  async run(args, host) {
    const harness = await harnessOf(host);
    const record = args.scripted ? (evalCase: Case) => rescript(harness, evalCase) : recorder(harness);
    let failures = 0;
    for (const evalCase of await selected(args)) {
      const recording = await record(evalCase);
      if (!recording) continue;
      const { pass, reason } = grade(evalCase, recording.seen);
      if (pass) await writeJson(evalCase.cassette, recording.cassette);
      else failures++;
      print(printable(`${evalCase.eval_case_id}: ${pass ? "recorded" : `not written: ${reason}`}`));
    }
    remarkOnSpending(harness);
    return failures > 0 ? 1 : 0;
  },
});

const compareCommand = command({
  summary: "Compare two files of results, and fail on a regression",
  args: {
    base: { type: "positional", required: true, description: "The results to hold to" },
    candidate: { type: "positional", required: true, description: "The new results" },
  },
  async run({ base, candidate }) {
    const { cases, tags } = compare(await readResults(base), await readResults(candidate));
    const regressions = [...cases, ...tags].filter(({ status }) => status.startsWith("REGRESSION")).length;
    const missing = cases.filter((change) => change.candidate === undefined).length;
    const closing = count(regressions, "regression") + (missing > 0 ? `, and ${count(missing, "case")} missing` : "");
    print([changeTable("case", cases), changeTable("tag", tags), closing].join("\n\n"));
    return regressions > 0 ? 1 : 0;
  },
});

const captureCommand = command({
  summary: "Turn a conversation into a regression case and its cassette",
  args: {
    session: { type: "positional", required: true, description: "The session's name or id" },
    ...FOLDER,
    id: { type: "string", description: "The case's id, instead of one made from the session's name" },
    last: { type: "string", valueHint: "N", description: "Only the last N turns" },
  },
  async run(args, host) {
    const flags = parse(v.object({ id: v.optional(CaseId), last: v.optional(wholeText(1, 10_000)) }), args);
    const store = await host.store();
    const session = store.sessions.find(args.session) ?? (await existingSession(host, args.session));
    const name = /\w/.test(session.name) ? session.name : shortId(session.id);
    const id = flags.id ?? `captured_${name.toLowerCase().replace(/\W+/g, "_").slice(0, 60)}`;
    const request = { session, id, directory: args.cases, last: flags.last };
    const { file, cassette, turns } = await capture(await harnessOf(host), store, request);
    print(`Captured ${count(turns.length, "turn")}:\n  ${file}\n  ${cassette}`);
    remark(
      "Both files hold the conversation, so read them before you share them. Add what the reply must say under `expect`.",
    );
  },
});

export const evalCommand = group({
  run: runCommand,
  record: recordCommand,
  compare: compareCommand,
  capture: captureCommand,
});
