import { expect, test } from "bun:test";
import * as v from "valibot";
import { DAY } from "../../src/base/clock.ts";
import { defineTool } from "../../src/engine/tools/tool.ts";
import { manualClock, ORIGIN, startApp } from "../support/app.ts";
import { until } from "../support/wait.ts";

const visit = (...sites) => ({ name: "visit", args: { sites } });
const SLOW = { name: "slow" };

/** `visit` asks for its sites, and `slow` ends when it is released. */
async function start(options = {}) {
  const visited = [];
  const slow = { ...Promise.withResolvers(), hasBegun: false };
  const tools = [
    defineTool({
      name: "visit",
      description: "",
      schema: v.object({ sites: v.array(v.string()) }),
      effect: "external",
      consent: ({ sites }) => ({ summary: `Visit ${sites.join()}`, grants: sites, payload: sites.join() }),
      run: (_args, { approved }) => `visit ${visited.push(approved?.payload)}`,
    }),
    defineTool({
      name: "slow",
      description: "",
      schema: v.object({}),
      effect: "read",
      run: () => ((slow.hasBegun = true), slow.promise),
    }),
  ];
  const clock = manualClock();
  const app = await startApp({ tools, clock, ...options });
  const ask = async (who, ...calls) => (app.model.script({ calls }), (await who.say("go")).outputs[0]);
  const answer = ({ id }, decision) => app.turns.follow(app.cards.answer(app.user, { id, decision }, ORIGIN).follow);
  const states = (...cards) => cards.map(({ id }) => app.store.approvals.stateOf(app.user.id, id));
  return { ...app, clock, visited, slow, ask, answer, states };
}

test("one reply's calls share a card, its others run, and the answer gets the rest done", async () => {
  const app = await start();
  app.model.script({ calls: [visit("a"), { name: "now" }, visit("b")] });
  const { reply, run, outputs } = await app.say("go");
  expect([reply, run.status, app.model.requests.length]).toEqual(["Waiting for your approval.", "ok", 1]);
  expect(outputs).toMatchObject([{ tool: "visit", summary: "1 of 2: Visit a\n\n2 of 2: Visit b" }]);
  expect(app.entries().flatMap(({ role, status = "ok" }) => (role === "tool" ? status : []))).toEqual([
    "waiting",
    "ok",
    "waiting",
  ]);
  app.model.script("Hello.", "Both done.");
  expect((await app.say("hi")).reply).toBe("Hello.");
  expect((await app.answer(outputs[0], "approve")).reply).toBe("Both done.");
  expect(app.visited).toEqual(["a", "b"]);
});

test("declining resumes the turn, in a task too, and runs nothing", async () => {
  const app = await start();
  app.model.script({ calls: [visit("a")] }, "Did the rest.");
  app.tasks.start({ parent: app.session, kind: "task", title: "Errands", work: { prompt: "go" } });
  await app.runner.idle();
  await app.answer(app.cards.openFor(app.user)[0], "deny");
  expect(app.model.last.last.content).toContain("The user declined visit");
  expect([app.visited, app.entries().at(-1).content]).toEqual([[], "**Errands**\n\nDid the rest."]);
});

test("Always allow answers the user's waiting cards that it wholly covers", async () => {
  const app = await start();
  const [other, guest] = [app.as(app.user, "other"), app.guest()];
  const answered = await app.ask(app, visit("a", "b"));
  const covered = [await app.ask(app, visit("a")), await app.ask(other, visit("b"))];
  const wider = [await app.ask(app, visit("a", "c")), await app.ask(app, visit("b"), visit())];
  await app.ask(guest, visit("a"));
  await app.answer(answered, "always");
  await app.runner.idle();
  expect(app.states(...covered, ...wider)).toEqual(["approved", "approved", "open", "open"]);
  expect([app.visited.sort(), app.cards.openFor(guest.user).length]).toEqual([["a", "a,b", "b"], 1]);
});

test("a card expires after a day at no cost, and the model then knows", async () => {
  const app = await start();
  const card = await app.ask(app, visit("a"));
  app.clock.advance(DAY - 1);
  await app.store.sweeper.sweep();
  expect(app.states(card)).toEqual(["open"]);
  app.clock.advance(1);
  expect(app.states(card)).toEqual(["expired"]);
  await app.store.sweeper.sweep();
  expect([app.states(card), app.model.requests.length]).toEqual([["expired"], 1]);
  await app.say("hi");
  expect(app.model.last.text).toContain("did not answer in time, so visit did not run");
});

test("a call from a turn that was stopped is on no later card", async () => {
  const app = await start();
  app.model.script({ calls: [visit("a"), SLOW] });
  app.send("go");
  await until(() => app.slow.hasBegun);
  app.turns.stop(app.session.id);
  expect((await app.ask(app, visit("b"))).summary).toBe("Visit b");
});

test("a restart between a reply's calls still gives one card", async () => {
  const before = await start();
  before.model.script({ calls: [visit("a"), SLOW, visit("b")] });
  before.send("go");
  await until(() => before.slow.hasBegun);
  await before.runner.abandon();
  await before.close();
  const after = await start({ home: before.home });
  after.slow.resolve("done");
  await after.runner.idle();
  expect(after.cards.openFor(after.user)).toMatchObject([{ summary: "1 of 2: Visit a\n\n2 of 2: Visit b" }]);
});
