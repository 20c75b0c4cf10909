import { expect, test } from "bun:test";
import { manualClock, startApp } from "../support/app.ts";
import { call } from "../support/fake-model.ts";

const HOUR = 3_600_000;

test("a failing call made three times running ends the run with an account", async () => {
  const { model, say } = await startApp();
  model.fallback = call("add", { a: "one" });
  const { run, reply } = await say("go");
  expect(run).toMatchObject({ status: "limit", model_calls: 3 });
  expect(reply).toMatch(/repeating.*Failed: add \(3 times\)\. Tell me/);
  expect(model.last.last.content).toContain("same call twice");
});

test("two calls that alternate for ever end too", async () => {
  const { model, say } = await startApp();
  model.fallback = () => call("add", { a: model.requests.length % 2, b: 0 });
  expect((await say("go")).run).toMatchObject({ status: "limit", model_calls: 6 });
});

test("the step limit says what was done, and /retry carries on", async () => {
  const { model, say, slash, engine } = await startApp({ env: { ATHENA_MAX_STEPS: "4" } });
  model.fallback = () => (model.requests.length > 6 ? "done" : call("add", { a: model.requests.length, b: 0 }));
  expect((await say("go")).reply).toBe(
    "I stopped at the limit of 4 steps. Done: add (4 times). Send /retry to carry on.",
  );
  expect(await engine.turns.follow((await slash("/retry")).follow)).toMatchObject({
    reply: "done",
    run: { model_calls: 3 },
  });
});

test("the budget warns once at 80%, ends the run at 100%, refuses the next, and frees up after a day", async () => {
  const clock = manualClock();
  const { model, say, guest } = await startApp({ clock });
  model.script({ text: "a", cost: 3.9 }, { text: "b", cost: 0.2 }, { ...call("now"), cost: 1 });
  expect((await say("1")).outputs).toEqual([]);
  expect((await say("2")).outputs).toEqual([{ kind: "notice", text: "$4.10 of the daily budget of $5.00 is used." }]);
  expect(await say("3")).toMatchObject({
    run: { status: "limit" },
    outputs: [],
    reply: expect.stringMatching(/used up.*Done: now/),
  });
  clock.advance(23 * HOUR);
  await expect(say("4")).rejects.toMatchObject({ code: "limit" });
  expect((await guest().say("mine")).reply).toBe("ok");
  clock.advance(HOUR + 1);
  expect((await say("5")).reply).toBe("ok");
});

test("all users together have a cap, which every process sees", async () => {
  const first = await startApp({ env: { ATHENA_DAILY_USD: "1" } });
  const second = await startApp({ env: { ATHENA_DAILY_USD: "1" }, home: first.home, model: first.model });
  await second.say("primes this process's totals");
  first.model.fallback = { text: "dear", cost: 1 };
  for (const name of ["a", "b", "c"]) await first.guest(name).say("hi");
  await expect(second.guest("d").say("hi")).rejects.toThrow("$3.00 for all guests");
  expect((await second.say("mine")).reply).toBe("dear");
});
