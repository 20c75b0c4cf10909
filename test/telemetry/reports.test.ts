import { expect, test } from "bun:test";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../../src/base/clock.ts";
import { dayOf } from "../../src/telemetry/file-names.ts";
import { manualClock, startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { call, failure } from "../support/fake-model.ts";

const date = (at) => new Date(at).toISOString().slice(0, 10);

/** Yesterday a guest's turn; today the owner's, with a good and a bad call, and then a failed one. */
async function history() {
  const clock = manualClock(new Date(Date.now() - DAY).toISOString());
  const app = await startApp({ clock, env: { AGENT_MODEL: "m" } });
  app.model.script({ text: "Hello.", cost: 1, inputTokens: 90 });
  await app.guest("ann").say("Hi");
  clock.advance(DAY);
  const priced = { cost: 0.25, inputTokens: 990 };
  app.model.script(
    { ...call("add", { a: 1, b: 2 }), ...priced },
    { ...call("add"), ...priced },
    { text: "It is \u001b[2J3.", ...priced },
  );
  const { run } = await app.say("Add 1 and 2.");
  app.model.script(failure(402, "Insufficient credits"));
  await expect(app.say("More.")).rejects.toThrow();
  const athena = installation({ home: app.home, model: app.model });
  const json = async (...args) => JSON.parse((await athena.run([...args, "--json"])).stdout);
  return { app, athena, json, run, today: date(clock.now()), yesterday: date(clock.now() - DAY) };
}

test("the cost report adds up by day and model, and keeps what a deleted session cost", async () => {
  const { app, athena, json, today, yesterday } = await history();
  const first = {
    day: yesterday,
    model: "m",
    runs: 1,
    failures: 0,
    model_calls: 1,
    tokens: 100,
    cost_usd: 1,
    estimated_usd: null,
  };
  const second = {
    day: today,
    model: "m",
    runs: 2,
    failures: 1,
    model_calls: 3,
    tokens: 3000,
    cost_usd: 0.75,
    estimated_usd: null,
  };
  expect(await json("report", "cost")).toEqual([first, second]);
  expect(await json("report", "cost", "--days", "1")).toEqual([second]);
  expect(await json("report", "cost", "--user", "http:ann")).toEqual([first]);
  expect((await athena.run(["report", "cost"])).stdout).toBe(
    [
      "  day         model  runs  failed  calls  tokens   cost",
      `  ${yesterday}  m         1       0      1     100  $1.00  ████████████`,
      `  ${today}  m         2       1      3   3,000  $0.75  █████████`,
      "",
      "$1.75 in all.\n",
    ].join("\n"),
  );
  app.deletion.session(app.user, app.session.id);
  expect(await json("report", "cost")).toEqual([first, { ...second, runs: 0, failures: 0 }]);
});

test("an imported run, which the ledger lacks, is counted once and still has a timeline", async () => {
  const { athena, json, run } = await history();
  athena.query("DELETE FROM spend WHERE user_id = 1");
  athena.query("UPDATE runs SET owner = NULL, calls_json = '[{}]' WHERE run_id = ?", run.run_id);
  expect(await json("report", "cost", "--days", "1")).toMatchObject([{ model_calls: 3, tokens: 3000, cost_usd: 0.75 }]);
  expect((await json("runs", run.run_id)).steps).toHaveLength(6);
});

test("with no telemetry files, the tool report reads the database and the sandbox report says what it needs", async () => {
  const { athena, json } = await history();
  expect(await json("report", "tools")).toMatchObject([{ env: null, tool: "add", calls: 2, error_rate: 0.5 }]);
  expect(await athena.run(["report", "sandbox"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("ATHENA_TELEMETRY_DIR"),
  });
});

test("runs are listed, and one is shown step by step", async () => {
  const { athena, json, run } = await history();
  expect((await json("runs")).map(({ status, user }) => `${status} ${user}`)).toEqual([
    "error cli:local",
    "ok cli:local",
    "ok http:ann",
  ]);
  expect(await json("runs", "--status", "ok", "--session", "default")).toMatchObject([{ run_id: run.run_id }]);
  const short = run.run_id.slice(-8);
  expect((await athena.run(["runs"])).stdout).toMatch(new RegExp(`${short} .* default +ok +3 +3,000 +\\$0.75`));
  expect((await json("runs", short)).steps).toMatchObject([
    { kind: "user", detail: "Add 1 and 2." },
    { kind: "model", tokens: 1000, cost_usd: 0.25, detail: 'add {"a":1,"b":2}' },
    { kind: "tool", name: "add", status: "ok", detail: "3" },
    { kind: "model" },
    { kind: "tool", status: "failed" },
    { kind: "model", first_token_ms: expect.any(Number) },
  ]);
  const { stdout } = await athena.run(["runs", run.run_id]);
  expect(stdout).toContain("tool add failed");
  expect(stdout).not.toContain("\u001b");
  expect((await athena.run(["runs", "nonesuch"])).stderr).toContain("there is no run nonesuch");
});

test("the tool and sandbox reports read spans by environment, and say what they could not read", async () => {
  const directory = tempDir();
  const now = Date.now();
  const write = (at, name, ms, error, env = "prod") => {
    const span = {
      name,
      start_unix_nano: at * 1e6,
      duration_ms: ms,
      status: error ? "error" : "unset",
      status_message: error,
    };
    const line = JSON.stringify({ ...span, resource: { "deployment.environment.name": env } });
    appendFileSync(join(directory, `traces-serve-${dayOf(at)}.jsonl`), `${line}\n`);
  };
  for (let ms = 1; ms <= 100; ms++) write(now, "execute_tool shell", ms, ms > 90 ? "failed" : null);
  write(now, "execute_tool shell", 7, null, "staging");
  write(now - 40 * DAY, "execute_tool shell", 9999);
  write(now, "chat m", 5, "quotes execute_tool and sandbox.exec");
  for (let index = 0; index < 8; index++)
    write(now, index % 2 ? "sandbox.exec" : "browser.action", 1, index < 6 ? `fault ${index}` : null);
  appendFileSync(join(directory, `traces-serve-${dayOf(now)}.jsonl`), '{"name":"execute_tool sh');
  const athena = installation({ env: { ATHENA_TELEMETRY_DIR: directory } });

  const tools = await athena.run(["report", "tools", "--json"]);
  expect(JSON.parse(tools.stdout)).toEqual([
    { env: "prod", tool: "shell", calls: 100, p50_ms: 50, p95_ms: 95, error_rate: 0.1 },
    { env: "staging", tool: "shell", calls: 1, p50_ms: 7, p95_ms: 7, error_rate: 0 },
  ]);
  expect(tools.stderr).toContain("left out 1 damaged line");
  const [day] = JSON.parse((await athena.run(["report", "sandbox", "--json"])).stdout);
  expect(day).toMatchObject({ day: date(now), env: "prod", calls: 8, failures: 6, failure_rate: 0.75 });
  expect(day.sample_errors).toHaveLength(5);
  expect((await athena.run(["report", "sandbox"])).stdout).toMatch(/75% +█{9}\n +browser.action: fault 0\n/);
});

test("the eval report gives pass rates by commit and by case", async () => {
  const file = join(tempDir(), "results.jsonl");
  const rows = [
    ["a", "one", true, 10],
    ["a", "two", false, 30],
    ["b", "two", true, 20],
  ];
  writeFileSync(
    file,
    rows
      .map(([git_sha, case_id, pass, latency_ms]) =>
        JSON.stringify({ git_sha, case_id, kind: "single", pass, latency_ms }),
      )
      .join("\r\n"),
  );
  expect(JSON.parse((await installation().run(["report", "evals", file, "--json"])).stdout)).toMatchObject({
    commits: [
      { git_sha: "a", pass_rate: 0.5, p95_ms: 30 },
      { git_sha: "b", pass_rate: 1, p95_ms: 20 },
    ],
    cases: [
      { case_id: "one", all_passed: true },
      { case_id: "two", pass_rate: 0.5, all_passed: false },
    ],
  });
});

test("a failed try is on its run's timeline and in its cost, but is not a model call", async () => {
  const app = await startApp();
  const billed = { choices: [], usage: { prompt_tokens: 100, completion_tokens: 0, cost: 0.3 } };
  app.model.script({ chunks: [billed] }, { text: "Hello.", cost: 0.01 });
  const { run } = await app.say("Hi");
  expect(run).toMatchObject({ model_calls: 1, cost_usd: 0.31 });
  const { stdout } = await installation({ home: app.home }).run(["runs", run.run_id]);
  expect(stdout).toMatch(/user .*Hi\n.*model failed .*failed to answer\n.*model .*Hello\./);
});

test("runs are found by anyone's session, named or by id", async () => {
  const { app, athena, json } = await history();
  const [ann, bob] = [app.guest("ann").user, app.guest("bob").user];
  const { session, say } = app.as(ann, "trip");
  await say("Hi");
  for (const name of ["trip", session.id]) expect(await json("runs", "--session", name)).toHaveLength(1);
  expect(await json("runs", "--session", "default")).toMatchObject([{ user: "cli:local" }, { user: "cli:local" }]);
  app.as(bob, "trip");
  expect((await athena.run(["runs", "--session", "trip"])).stderr).toContain("add --user");
  expect(await json("runs", "--session", "trip", "--user", "http:bob")).toEqual([]);
});

test("the tool report names its source, and reads the database until there are files", async () => {
  const { athena } = await history();
  const env = { ATHENA_TELEMETRY_DIR: join(tempDir(), "later") };
  expect((await athena.run(["report", "tools"], { env })).stdout).toMatch(/add +2 .*From the database/s);
});

test("the eval report keeps models apart", async () => {
  const { run, home } = installation();
  const line = (model, pass) => JSON.stringify({ case_id: "c", kind: "single", target: "live", model, pass });
  writeFileSync(join(home, "r.jsonl"), [line("good", true), line("poor", false)].join("\n"));
  const apart = [
    { model: "good", pass_rate: 1 },
    { model: "poor", pass_rate: 0 },
  ];
  const { stdout } = await run(["report", "evals", "r.jsonl", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({ commits: apart, cases: apart });
});
