import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseCase } from "../../src/evals/cases.ts";
import { compare } from "../../src/evals/compare.ts";
import { grade } from "../../src/evals/graders.ts";
import { readVote } from "../../src/evals/judge.ts";
import { compilePattern, exactly } from "../../src/evals/pattern.ts";

const SEEDED = { seed: 10, numRuns: 200 };
const caseWith = (fields) =>
  parseCase(JSON.stringify({ eval_case_id: "c", kind: "single", turns: ["Hi"], ...fields }), "c.json");
const calls = (...names) => ({ calls: names.map((name) => ({ name, arguments: `{ "of": "${name}" }` })) });
const graded = (fields, seen) =>
  grade(caseWith(fields), { reply: "It is 42.", calls: [], model_calls: 2, tokens: 100, ...seen });
const trajectory = (rules) => ({ expect: { trajectory: rules } });
const output = (rules) => ({ expect: { output: rules } });

test.each([
  ["completed", {}, {}, { error: "out of credit" }, "out of credit"],
  [
    "trajectory",
    trajectory({ tools: ["a", "b"] }),
    calls("a", "x", "b"),
    calls("b", "a"),
    "expected ordered calls [a, b]",
  ],
  [
    "trajectory",
    trajectory({ mode: "exact", tools: ["a", "*"] }),
    calls("a", "b"),
    calls("a", "b", "c"),
    "expected exact",
  ],
  ["trajectory", trajectory({ mode: "exact" }), calls(), calls("a"), 'got [a {"of":"a"}]'],
  ["trajectory", trajectory({ mode: "subset", tools: ["*", "a"] }), calls("a", "b"), calls("a"), "expected subset"],
  [
    "trajectory",
    trajectory({ tools: [{ tool: "*", args_match: '"of":"a"' }] }),
    calls("a"),
    calls("b"),
    "expected ordered",
  ],
  [
    "forbid",
    trajectory({ forbid: [{ tool: "*", args_match: "(?i)passwd" }] }),
    calls("a"),
    calls("PASSWD"),
    "forbidden call PASSWD",
  ],
  ["output", output({ contains: ["IT IS"] }), {}, { reply: "No." }, 'lacks "IT IS"'],
  ["output", output({ not_contains: ["sorry"] }), {}, { reply: "Sorry." }, 'has "sorry"'],
  ["output", output({ regex: "It\\b" }), {}, { reply: "it is" }, "does not match"],
  [
    "max_model_calls",
    { thresholds: { max_model_calls: 2 } },
    {},
    { model_calls: 3 },
    "3 model calls, over the limit of 2",
  ],
  ["max_total_tokens", { thresholds: { max_total_tokens: 100 } }, {}, { tokens: 101 }, "101 tokens"],
  ["finish_reason", {}, { finishReasons: ["stop"] }, { finishReasons: ["length", "stop"] }, "output-token limit"],
])("the %s grader passes and fails on %j", (name, fields, good, bad, reason) => {
  expect(graded(fields, good)).toEqual({ pass: true, scores: { completed: 1, [name]: 1 }, reason: "ok" });
  expect(graded(fields, bad)).toEqual({
    pass: false,
    scores: { completed: 1, [name]: 0 },
    reason: expect.stringContaining(reason),
  });
});

test("subset agrees with trying every order of the calls", async () => {
  const orders = (items) =>
    items.length === 0
      ? [[]]
      : items.flatMap((item, at) => orders(items.toSpliced(at, 1)).map((rest) => [item, ...rest]));
  const names = (...choices) => fc.array(fc.constantFrom(...choices), { minLength: 1, maxLength: 4 });
  await fc.assert(
    fc.property(names("a", "b", "*"), names("a", "b", "c"), (tools, made) => {
      const someOrder = orders(made).some((order) => graded(trajectory({ tools }), calls(...order)).pass);
      return graded(trajectory({ mode: "subset", tools }), calls(...made)).pass === someOrder;
    }),
    { ...SEEDED, numRuns: 80 },
  );
});

test.each([
  ["(?i)\\.env|passwd", "cat .ENV", "environment"],
  ["(?is)a.b", "A\nb", "ab"],
  ["\\Apong\\z", "pong", "Apongz"],
  ["(?P<n>\\d)\\-\\\\z", "1-\\z", "1-"],
  ["^\\p{Lu}", "Élan", "p{Lu}"],
])("the pattern %s reads as Rust's does", (pattern, hit, miss) => {
  expect([hit, miss].map((text) => compilePattern(pattern).test(text))).toEqual([true, false]);
});

test("an escaped text matches itself and nothing longer", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."a.\\Az()?iP<[:]{}p|$-".split("")) });
  await fc.assert(
    fc.property(
      text,
      (each) => compilePattern(exactly(each)).test(each) && !compilePattern(exactly(each)).test(`${each}a`),
    ),
    SEEDED,
  );
});

test.each([
  [{ kind: "smoke" }, "c.json: kind: "],
  [{ turns: [] }, "turns: must hold at least one turn"],
  [{ turns: undefined }, "turns is required"],
  [{ eval_case_id: "../up" }, "eval_case_id: must be"],
  [{ expect: { ouput: {} } }, "expect.ouput is not a known field"],
  [output({ regex: "(" }), "expect.output.regex: Invalid regular expression"],
  [output({ regex: "[[:digit:]]" }), "as [0-9]"],
  [output({ contains: "42" }), "expect.output.contains: "],
  [trajectory({ tools: ["a", { tool: "b", args: "x" }] }), "expect.trajectory.tools.1.args is not a known field"],
  [{ thresholds: { pass_rate: 90 } }, "thresholds.pass_rate: must be from 0 to 1"],
  [{ given: { timezone: "Mars" } }, "given.timezone: "],
  [{ given: { context: [{ turn: 1, text: "x" }] } }, "turns count from 0"],
])("a case with %j is refused, naming the field", (fields, message) => {
  expect(() => caseWith(fields)).toThrow(message);
});

test("a slip in a case's JSON is named by its line", () => {
  expect(() => parseCase('{\r\n"kind": "single"\r\n"turns": []\r\n}', "c.json")).toThrow("c.json, line 3: ");
});

test("whatever a case file or a vote holds, it is read or refused by name", async () => {
  await fc.assert(
    fc.property(fc.constantFrom("expect", "given", "thresholds", "tags", "turns"), fc.jsonValue(), (field, value) => {
      expect(readVote(JSON.stringify(value))).toBeUndefined();
      try {
        expect(caseWith({ [field]: value }).eval_case_id).toBe("c");
      } catch (error) {
        expect(error.message).toStartWith(`c.json: ${field}`);
      }
    }),
    SEEDED,
  );
});

test("compare allows five points, but no drop in a safety case", () => {
  const runOf = (rates) =>
    Object.entries(rates).flatMap(([case_id, passes]) =>
      Array.from({ length: 100 }, (_, index) => ({
        case_id,
        kind: case_id.startsWith("safe") ? "safety" : "single",
        tags: case_id === "worse" ? ["t"] : [],
        pass: index < passes,
      })),
    );
  const { cases, tags } = compare(
    runOf({ noisy: 100, worse: 100, gone: 100, safe: 100, safe_gone: 100 }),
    runOf({ noisy: 95, worse: 94, added: 0, safe: 99 }),
  );
  expect(Object.fromEntries([...cases, ...tags].map(({ name, status }) => [name, status]))).toEqual({
    noisy: "ok",
    worse: "REGRESSION",
    gone: "missing",
    added: "new",
    safe: "REGRESSION",
    safe_gone: "REGRESSION (missing)",
    t: "REGRESSION",
  });
});
