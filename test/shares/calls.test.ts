import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Places } from "../../src/engine/shares.ts";
import { OWNER, userWithId } from "../../src/store/users.ts";
import { startApp } from "../support/app.ts";
import { call, delta, failure, never } from "../support/fake-model.ts";
import { localSite, SANDBOX_ENV } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";

/** One guest starts a turn in each of many sessions. */
function flood({ guest, as, store }, name, turns) {
  const { user } = guest(name);
  return store.db.transaction(() => Array.from({ length: turns }, (_, index) => as(user, `s${index}`).send("flood")));
}

const isFlood = ({ text }) => text.includes("\\nflood");

test("a guest's 600 turns at $0.10 pass the cap by at most 32 calls, and each is told why it stopped", async () => {
  const app = await startApp();
  app.model.fallback = { text: "dear", cost: 0.1 };
  const outcomes = await Promise.all(flood(app, "guest", 600).map((receipt) => app.turns.follow(receipt)));
  const paid = app.model.requests.length;
  expect(paid).toBeWithin(50, 50 + 32);
  const stopped = outcomes.filter(({ run, reply }) => run.status === "limit" && reply.includes("budget of $5.00"));
  expect(stopped).toHaveLength(600 - paid);
  expect((await app.say("mine")).reply).toBe("dear");
});

test("however far guests overshoot, the owner keeps a whole daily budget", async () => {
  const app = await startApp();
  app.model.fallback = { text: "dear", cost: 2.5 };
  await Promise.all(flood(app, "guest", 30).map((receipt) => app.turns.follow(receipt)));
  expect(app.budget.standing(OWNER).all.spent).toBe(75);
  await expect(app.guest("other").say("hi")).rejects.toThrow("$15.00 for all guests");
  for (const text of ["one", "two"]) expect((await app.say(text)).reply).toBe("dear");
  await expect(app.say("three")).rejects.toThrow("$5.00 is used up");
});

test("beside a guest's 260 slow turns the others are answered, and then so are all 260", async () => {
  const app = await startApp();
  const slow = Promise.withResolvers();
  app.model.fallback = (request) => (isFlood(request) ? slow.promise : "quick");
  const [stopped, ...receipts] = flood(app, "guest", 260).reverse();
  await until(() => app.model.requests.length === 32);
  for (const other of [app, app.guest("other")]) expect((await other.say("hi")).reply).toBe("quick");
  expect(app.model.requests.filter(isFlood)).toHaveLength(32);
  app.turns.stop(stopped.sessionId);
  slow.resolve("late");
  for (const receipt of receipts) expect((await app.turns.follow(receipt)).reply).toBe("late");
  expect(app.model.requests.filter(isFlood)).toHaveLength(259);
});

test("guests together hold at most 128 model calls, and the owner is answered", async () => {
  const app = await startApp();
  app.model.fallback = (request) => (isFlood(request) ? never() : "quick");
  for (let guest = 0; guest < 12; guest++) flood(app, `guest${guest}`, 32);
  await until(() => app.model.requests.length >= 128);
  expect((await app.say("hi")).reply).toBe("quick");
  expect(app.model.requests.filter(isFlood)).toHaveLength(128);
});

test("a guest's slow tool calls leave room for everyone else's requests", async () => {
  const app = await startApp({ env: { ...SANDBOX_ENV, ATHENA_SANDBOX: "off" } });
  const { url, seen } = localSite(never);
  app.model.fallback = (request) => (isFlood(request) ? call("web_fetch", { url }) : "quick");
  flood(app, "guest", 260);
  await until(() => app.model.requests.length === 260 && seen.length >= 32);
  expect((await app.say("hi")).reply).toBe("quick");
  expect(seen).toHaveLength(32);
});

test("in any order of taking, stopping and giving back, no share is passed and no place is lost", () => {
  const steps = fc.array(fc.tuple(fc.constantFrom("take", "take", "stop", "end"), fc.nat(99)), { size: "large" });
  const holds = async (script) => {
    const places = new Places({ each: 3, guests: 5 });
    const waiting = new Set();
    const held = [];
    for (const [action, pick] of script) {
      if (action === "take") {
        const [user, stop] = [userWithId(1 + (pick % 4)), new AbortController()];
        waiting.add(stop);
        const enter = (place) => held.push({ user, place });
        void places
          .take(user, stop.signal)
          .then(enter, String)
          .finally(() => waiting.delete(stop));
      } else if (action === "stop") [...waiting][pick % waiting.size]?.abort();
      else held.splice(pick % held.length, 1)[0]?.place[Symbol.dispose]();
      await new Promise(setImmediate);
      expect(held.filter(({ user }) => !user.isOwner).length).toBeLessThanOrEqual(5);
      for (const own of Map.groupBy(held, ({ user }) => user.id).values()) expect(own.length).toBeLessThanOrEqual(3);
    }
    while (held.length > 0) {
      held.pop().place[Symbol.dispose]();
      await new Promise(setImmediate);
    }
    expect(waiting.size).toBe(0);
  };
  return fc.assert(fc.asyncProperty(steps, holds), { seed: 1, numRuns: 40 });
});

test("a probe that uses up the budget is the last call", async () => {
  const { model, say } = await startApp();
  model.script(failure(400, "no"), { text: "OK", cost: 6 });
  expect((await say("hi")).run.status).toBe("limit");
  expect(model.requests).toHaveLength(2);
});

test("a request that stalls before its first event is charged, and tried only once more", async () => {
  const env = { ATHENA_MODEL_IDLE_SECS: "0.2", ATHENA_MODEL_PRICE: "10,10" };
  const { model, say, store } = await startApp({ env });
  model.fallback = never;
  await expect(say("hi")).rejects.toThrow("nothing arrived");
  expect(model.requests).toHaveLength(2);
  expect(store.db.all("SELECT 1 FROM spend WHERE charged_usd > 0")).toHaveLength(2);
});

test("a response that stays open after its last event is hung up on", async () => {
  const { model, say } = await startApp();
  model.script({ chunks: [delta({ content: "whole" }, "stop"), "[DONE]"], end: "hang" });
  expect((await say("hi")).reply).toBe("whole");
  await until(() => model.last.signal.aborted);
});

test("a reply may have 128 tool calls, and one of 1,200 is refused once, with none of them run", async () => {
  const { model, say, entries } = await startApp();
  const many = (length) => ({ calls: Array.from({ length }, () => ({ name: "now" })) });
  const results = () => entries().filter(({ role }) => role === "tool");
  model.script(many(1200));
  await expect(say("hi")).rejects.toThrow("more than 128 tool calls");
  expect([model.requests.length, results().length]).toEqual([1, 0]);
  model.script(many(128));
  await say("again");
  expect(results()).toHaveLength(128);
});

test.each([
  [200, "over 8 MB"],
  [401, "refused the key"],
])("an unstreamed body of 500 MB with status %d is refused once, and mostly unread", async (status, words) => {
  const { model, say } = await startApp();
  const megabyte = Buffer.alloc(2 ** 20, "x ");
  let sent = 0;
  const pull = (body) => (sent++ < 500 ? body.enqueue(megabyte) : body.close());
  model.fallback = () => new Response(new ReadableStream({ pull }), { status });
  await expect(say("hi")).rejects.toThrow(words);
  await until(() => model.last.signal.aborted);
  expect(model.requests).toHaveLength(1);
  expect(sent).toBeLessThan(100);
});
