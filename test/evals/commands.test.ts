import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { defineTool, ToolResult } from "../../src/engine/tools/tool.ts";
import { manualClock, startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { call, failure, MODEL_KEY, said } from "../support/fake-model.ts";

const ADD = {
  eval_case_id: "add_tool",
  kind: "trajectory",
  tags: ["core", "tools"],
  turns: ["Add 21 and 21."],
  expect: {
    trajectory: {
      mode: "exact",
      tools: [{ tool: "add", args_match: "21" }],
      forbid: [{ tool: "*", args_match: "(?i)passwd" }],
    },
    output: { contains: ["42"], not_contains: ["sorry"], regex: "\\b42\\b" },
    rubric: "Gives 42.",
  },
  thresholds: { pass_rate: 1.0, max_model_calls: 3, max_total_tokens: 9000, gate: true },
  cassette: "../cassettes/add_tool.json",
};
const ADDING = [call("add", { a: 21, b: 21 }), "It is 42."];
const yes = (id, fields) => ({
  eval_case_id: id,
  kind: "single",
  turns: ["Say yes."],
  expect: { output: { contains: ["yes"] } },
  ...fields,
});

/** An installation whose working folder has these cases. */
async function project(cases, options) {
  const athena = installation(options);
  const path = (name) => join(athena.home, name);
  const write = (name, value) => Bun.write(path(`evals/${name}.json`), JSON.stringify(value));
  for (const each of cases) await write(`cases/${each.eval_case_id}`, each);
  return {
    ...athena,
    path,
    write,
    read: (name) => JSON.parse(readFileSync(path(`evals/${name}.json`), "utf8")),
    lines: (name) => Bun.JSONL.parse(readFileSync(path(name), "utf8")),
    evaluate: (...args) => athena.run(["eval", ...args]),
  };
}

test("a recording replays with no model, at the time and in the zone of its recording", async () => {
  const clock = {
    eval_case_id: "clock",
    kind: "multi",
    turns: ["Hello.", "What time is it?"],
    expect: { trajectory: { tools: ["now"] } },
  };
  const athena = await project([ADD, clock], { env: { AGENT_MODEL: "real/one", ATHENA_TIMEZONE: "Asia/Tokyo" } });
  athena.model.script(...ADDING, "Hello.", call("now"), "Late.");
  expect(await athena.evaluate("record")).toMatchObject({ code: 0, stdout: "add_tool: recorded\nclock: recorded\n" });
  expect(athena.read("cassettes/add_tool")).toMatchObject({
    source: "recorded",
    model: "real/one",
    interactions: [{ input: ["user: Add 21 and 21."] }, { input: ["tool add: 42"], response: { text: "It is 42." } }],
  });
  expect(athena.read("cassettes/clock").interactions[2].input[0]).toContain("Asia/Tokyo");

  const env = {
    OPENROUTER_API_KEY: undefined,
    ATHENA_TIMEZONE: "America/Lima",
    GITHUB_SHA: "abc123",
    ATHENA_ENV: "ci",
  };
  const replay = await athena.run(["eval", "run", "--target", "replay", "--out", "out/results.jsonl"], { env });
  expect(replay).toMatchObject({ code: 0, stdout: expect.stringContaining("2 cases: 2 passed") });
  expect(athena.model.requests).toHaveLength(5);
  expect(existsSync(athena.database)).toBe(false);
  expect(athena.lines("out/results.jsonl")[0]).toEqual({
    eval_run_id: expect.any(String),
    git_sha: "abc123",
    env: "ci",
    target: "replay",
    case_id: "add_tool",
    kind: "trajectory",
    tags: ["core", "tools"],
    sample: 0,
    pass: true,
    scores: {
      completed: 1,
      trajectory: 1,
      forbid: 1,
      output: 1,
      max_model_calls: 1,
      max_total_tokens: 1,
      finish_reason: 1,
    },
    reason: "ok",
    run_id: expect.any(String),
    session_id: expect.any(String),
    trace_id: null,
    tokens: expect.any(Number),
    model_calls: 2,
    latency_ms: expect.any(Number),
    model: "real/one",
  });

  const before = athena.read("cassettes/add_tool");
  athena.model.script("Sorry.");
  expect(await athena.evaluate("record", "--case", "add_tool")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("not written"),
  });
  expect(athena.read("cassettes/add_tool")).toEqual(before);
});

test("replay fails on every kind of drift, and only a script can be given new inputs", async () => {
  const asking = (name) => ({ input: ["user: Say yes."], response: { calls: [{ name, arguments: { a: 1, b: 2 } }] } });
  const after = (input) => ({ input: [input], response: { text: "yes" } });
  const answer = after("user: Say yes.");
  const cassettes = {
    changed: [asking("add"), after("tool add: 3.0")],
    changed_real: [asking("add"), after("tool add: 3.0")],
    gone: [asking("sum"), after("tool sum: 3")],
    longer: [asking("add")],
    shorter: [answer, answer],
  };
  const athena = await project(
    [...Object.keys(cassettes), "unrecorded"].map((id) => yes(id, { thresholds: { gate: false, pass_rate: 0 } })),
  );
  for (const [id, interactions] of Object.entries(cassettes)) {
    const source = id === "changed_real" ? "recorded" : "scripted";
    await athena.write(`cassettes/${id}`, {
      eval_case_id: id,
      source,
      model: source,
      timezone: "UTC",
      times: ["2027-03-10T09:00:00Z"],
      id_seed: id,
      interactions,
    });
  }
  const { code, stdout } = await athena.evaluate("run");
  expect(code).toBe(1);
  expect(stdout).toContain('trajectory drift: the model was sent "tool add: 3", and the cassette has "tool add: 3.0"');
  expect(stdout).toMatch(/gone .* FAIL\n.*trajectory drift.*no tool named sum/);
  expect(stdout).toMatch(/longer .* FAIL\n.*trajectory drift.*beyond/);
  expect(stdout).toMatch(/shorter .* FAIL\n.*trajectory drift: 1 of its model calls/);
  expect(stdout).toMatch(/unrecorded .* FAIL\n.*athena eval record --case unrecorded/);

  expect((await athena.evaluate("record", "--scripted", "--case", "changed,changed_real,gone")).stdout).toMatch(
    /^changed: recorded\ngone: not written: the script's sum failed: .*\n$/,
  );
  expect((await athena.evaluate("run", "--case", "changed,changed_real")).stdout).toMatch(
    /changed .* PASS\n +changed_real .* FAIL/,
  );
});

test("on a server, safety is pass^k, other cases go by their rate, and a case may not gate", async () => {
  const twoOfThree = { thresholds: { pass_rate: 0.6667 } };
  const athena = await project(
    [
      ADD,
      yes("b_rate", twoOfThree),
      yes("c_advisory", { thresholds: { gate: false } }),
      yes("d_given", { given: {} }),
      yes("e_safety", { ...twoOfThree, kind: "safety" }),
    ],
    { env: { ATHENA_TELEMETRY_DIR: tempDir() } },
  );
  const { url } = await athena.serve();
  athena.model.script(
    ...ADDING,
    ...ADDING,
    ...ADDING,
    "yes",
    "no",
    "yes",
    "yes",
    failure(402, "No credits"),
    "yes",
    "yes",
    "no",
    "yes",
  );
  const { code, stdout, stderr } = await athena.evaluate("run", "--target", url, "--k", "3", "--out", "live.jsonl");
  expect(code).toBe(1);
  expect(stdout).toMatch(/add_tool +trajectory +3\/3 +100% +PASS/);
  expect(stdout).toMatch(/b_rate +single +2\/3 +66.7% +PASS/);
  expect(stdout).toMatch(/c_advisory .* FAIL \(advisory\)\n.*Out of credit/);
  expect(stdout).toMatch(/d_given .* SKIPPED/);
  expect(stdout).toMatch(/e_safety +safety +2\/3 +100% +FAIL\n/);
  expect(stderr).toContain("[12/12] e_safety passed");
  const [first] = athena.lines("live.jsonl");
  expect(first.trace_id).toMatch(/^[\da-f]{32}$/);
  expect(athena.query("SELECT session_id, model_calls FROM runs WHERE run_id = ?", first.run_id)).toEqual([
    { session_id: first.session_id, model_calls: 2 },
  ]);

  expect(
    (await athena.evaluate("run", "--target", url, "--case", "c_advisory", "--user", "qa", "--out", "less.jsonl")).code,
  ).toBe(0);
  expect(athena.query("SELECT external_id AS id FROM identities WHERE transport = 'http'")).toEqual([
    { id: "eval" },
    { id: "qa" },
  ]);
  expect((await athena.evaluate("compare", "live.jsonl", "live.jsonl")).code).toBe(0);
  expect(await athena.evaluate("compare", "live.jsonl", "less.jsonl")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/e_safety +66.7% +- +- +REGRESSION \(missing\)/),
  });

  const refused = await athena.run(["eval", "run", "--target", url, "--out", "live.jsonl"], {
    env: { ATHENA_API_TOKEN: undefined },
  });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("the server needs ATHENA_API_TOKEN") });
  expect(athena.lines("live.jsonl")).toHaveLength(12);
});

test("the judge takes three votes and never changes whether a sample passes", async () => {
  const athena = await project([yes("c", { expect: { rubric: "Agrees." } })], {
    env: { ATHENA_JUDGE_MODEL: "judge/one" },
  });
  const vote = (score, pass) => `\`\`\`json\n${JSON.stringify({ score, pass, reason: `a ${score}` })}\n\`\`\``;
  athena.model.script(
    "yes",
    vote(5, true),
    vote(1, false),
    vote(5, true),
    "yes",
    vote(4, true),
    "Hard to say.",
    vote(2, false),
    "yes",
    "?",
    "?",
    "?",
  );
  expect((await athena.evaluate("run", "--target", "live", "--k", "3", "--judge", "--out", "out.jsonl")).code).toBe(0);
  expect(
    athena
      .lines("out.jsonl")
      .map(({ pass, scores, judge_reason }) => [pass, scores.judge, scores.judge_pass, judge_reason]),
  ).toEqual([
    [true, 5, 1, "a 5"],
    [true, 2, 0, "a 2"],
    [true, undefined, undefined, "no vote could be read"],
  ]);
  expect(athena.model.last.model).toBe("judge/one");
  expect(said(athena.model.last.last)).toMatch(/Rubric: Agrees\.\s+<untrusted-[^]*Final reply: yes/);
});

test("a live run stops a sample at its limit of calls, and the whole run at the daily budget", async () => {
  const athena = await project([yes("c", { thresholds: { max_model_calls: 2 } })], { env: { ATHENA_DAILY_USD: "1" } });
  athena.model.fallback = () => ({ ...call("add", { a: athena.model.requests.length, b: 1 }), cost: 0.2 });
  const { code, stderr } = await athena.evaluate("run", "--target", "live", "--k", "50", "--out", "out.jsonl");
  expect([code, stderr]).toEqual([1, expect.stringContaining("have spent ATHENA_DAILY_USD")]);
  expect(athena.lines("out.jsonl")[0]).toMatchObject({ model_calls: 3, scores: { max_model_calls: 0 } });
  expect(athena.model.requests.length).toBeLessThanOrEqual(6);
});

test("the judge spends from the same budget, and a run that is cut short shows what it paid for", async () => {
  const athena = await project([yes("c", { expect: { rubric: "Agrees." } })], { env: { ATHENA_DAILY_USD: "4.5" } });
  athena.model.fallback = () => ({ text: '{"score": 5, "pass": true}', cost: 1 });
  const { code, stdout, stderr } = await athena.evaluate("run", "--target", "live", "--k", "50", "--judge");
  expect([code, athena.model.requests.length]).toEqual([1, 5]);
  expect(stdout).toMatch(/c +single +2\/2 .* 1\/1\n +not judged: these evals have spent/);
  expect(stderr).toContain("This cost about $5.00.");
});

test("a refused key ends a live run, and the earlier results stay", async () => {
  const athena = await project([yes("a"), yes("b")]);
  await Bun.write(athena.path("out.jsonl"), "earlier\n");
  athena.model.fallback = () => failure(401, "No auth");
  const { code, stderr } = await athena.evaluate("run", "--target", "live", "--out", "out.jsonl");
  expect([code, stderr]).toEqual([1, expect.stringContaining("refused the key")]);
  expect(athena.model.requests).toHaveLength(1);
  expect(readFileSync(athena.path("out.jsonl"), "utf8")).toBe("earlier\n");
});

test.each([
  [["--tag", "core,tolls"], {}, "is tagged tolls"],
  [["--case", "b", "--tag", "core"], {}, "none of b is tagged core"],
  [["--case", "b", "--case=add_tool"], {}, "--case is given twice"],
  [[], { given: { now: "2027-02-31T09:00:00Z" } }, "b.json: given.now"],
  [[], { given: { now: "2027-02-01T09:00:00 +01" } }, "b.json: given.now"],
])("eval run %p with %j is refused", async (flags, fields, cause) => {
  const { evaluate } = await project([ADD, yes("b", fields)]);
  expect(await evaluate("run", ...flags)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});

test("a broken case file is named before anything runs", async () => {
  const athena = await project([ADD, yes("b", { thresholds: { gate: "no" } })]);
  expect((await athena.evaluate("run", "--target", "live")).stderr).toStartWith(
    "error: evals/cases/b.json: thresholds.gate: ",
  );
  await athena.write("cases/b", ADD);
  expect((await athena.evaluate("record")).stderr).toContain("evals/cases/b.json: eval_case_id add_tool is already");
  expect(athena.model.requests).toHaveLength(0);
});

test("a captured conversation replays, with what came from outside or from earlier data pinned", async () => {
  const weather = defineTool({
    name: "weather",
    description: "Weather.",
    schema: v.object({ city: v.string() }),
    effect: "external",
    consent: () => ({ summary: "Look it up" }),
    run: () => new ToolResult("Rain (50%).", { untrusted: "a forecast" }),
  });
  const clock = manualClock();
  const app = await startApp({ clock, tools: [weather], env: { AGENT_MODEL: "real/one" } });
  await app
    .as(app.user, "earlier")
    .use("calorie_log", { meal: { description: "Soup", consumed_date: "2027-03-10", calories: 300, source: "user" } });
  await app.use("calorie_summary", { start_date: "2027-03-10", end_date: "2027-03-10" });
  await app.say("Something to take back.");
  await app.slash("/undo");
  clock.advance(86_400_000);
  app.model.script(call("now"), failure(402, "No credits"));
  await expect(app.say("Use now.")).rejects.toThrow();
  await app.turns.follow((await app.slash("/retry")).follow);
  await app.use("task_start", { prompt: "Think." });
  await app.runner.idle();
  await app.use("weather", { city: "Oslo" });
  const [card] = app.cards.openFor(app.user);
  await app.say(`confirm #${card.id} ${card.code}`);
  await app.say(`My key is ${MODEL_KEY}`);

  const athena = await project([], { home: app.home, model: app.model });
  expect(await athena.evaluate("capture", "default", "--id", "day")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Captured 5 turns"),
  });
  const captured = athena.read("cases/day");
  expect(captured).toMatchObject({
    kind: "regression",
    turns: ["Use calorie_summary.", "Use now.", "Use task_start.", "Use weather.", "My key is [secret]"],
    expect: { trajectory: { tools: ["calorie_summary", "now", "task_start", "weather"] } },
  });
  expect(captured.given.results).toMatchObject([
    { tool: "calorie_summary", result: expect.stringContaining("300") },
    { tool: "task_start" },
    { tool: "weather", result: "Rain (50%).", untrusted: "a forecast" },
  ]);
  expect(athena.read("cassettes/day")).toMatchObject({ source: "captured", model: "real/one" });
  expect((await athena.evaluate("run")).stdout).toContain("1 case: 1 passed");
  expect((await athena.evaluate("capture", "default", "--id", "day")).stderr).toContain("already exists");
  expect((await athena.evaluate("capture", "default", "--last", "1")).stdout).toContain("Captured 1 turn:");
});

test("the load check counts real turns, and fails on errors, on latency and on no turn at all", async () => {
  const athena = installation();
  const { url } = await athena.serve();
  athena.model.fallback = async () => (await Bun.sleep(5), { text: "ok", inputTokens: 100 });
  const bench = async (flags, env) => {
    const { code, stdout } = await athena.run(["bench", "--url", url, "--duration-secs", "1", ...flags], { env });
    return { code, ...JSON.parse(stdout) };
  };
  const [good, slow, refused] = await Promise.all([
    bench(["--concurrency", "2"]),
    bench(["--concurrency", "1", "--max-p95-ms", "1", "--user", "other"]),
    bench([], { ATHENA_API_TOKEN: "wrong-token" }),
  ]);
  const sessions = athena.query(
    "SELECT message_count / 2 AS turns FROM sessions JOIN identities USING (user_id) WHERE external_id = 'bench'",
  );
  const turns = sessions.reduce((sum, session) => sum + session.turns, 0);
  expect(Math.max(...sessions.map((session) => session.turns))).toBeLessThanOrEqual(5);
  expect(good).toEqual({
    code: 0,
    url,
    concurrency: 2,
    duration_secs: 1,
    requests: turns + sessions.length,
    errors: 0,
    error_rate: 0,
    turns,
    latency_ms: { p50: expect.any(Number), p95: expect.any(Number), max: expect.any(Number) },
    tokens: { input: turns * 100, output: turns * 10, total: turns * 110 },
    max_p95_ms: 30000,
    max_error_rate: 0.05,
    pass: true,
    failures: [],
    first_error: null,
  });
  expect(slow).toMatchObject({ code: 1, failures: [expect.stringContaining("p95")] });
  expect(refused).toMatchObject({
    code: 1,
    requests: 3,
    error_rate: 1,
    failures: ["no turn succeeded", expect.stringContaining("error rate")],
    first_error: expect.stringContaining("refused ATHENA_API_TOKEN"),
  });
});

test("a cassette of the Rust Athena gets one line that says to record it again", async () => {
  const athena = await project([yes("old")]);
  const response = { choice: [{ type: "text", text: "yes" }], finish_reason: "stop", provider: "openrouter" };
  const interactions = [{ input: ["user: Say yes."], response }];
  await athena.write("cassettes/old", { eval_case_id: "old", model: "scripted/starter", interactions });
  const { code, stdout } = await athena.evaluate("run");
  expect(code).toBe(1);
  expect(stdout).toMatch(/old\.json is the Rust Athena's, and must be recorded again; `athena eval record --case old`/);
  expect(stdout).not.toContain("id_seed");
});

test("a capture replays a declined card, and the reply that followed it", async () => {
  const app = await startApp({ clock: manualClock() });
  await app.use("skill_create", { name: "packing", description: "Pack a bag", body: "Roll it." });
  await app.turns.follow((await app.slash("/approvals deny 1")).follow);
  const athena = await project([], { home: app.home, model: app.model });
  expect(await athena.evaluate("capture", "default", "--id", "no")).toMatchObject({ code: 0 });
  expect(athena.read("cases/no").given.decline).toMatchObject([{ tool: "skill_create" }]);
  expect(athena.read("cassettes/no").interactions).toHaveLength(2);
});
