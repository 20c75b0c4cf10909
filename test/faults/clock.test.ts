import { expect, test } from "bun:test";
import { DAY, HOUR, MINUTE } from "../../src/base/clock.ts";
import { firstGroup } from "../../src/channels/chat/grouping.ts";
import { readMessage } from "../../src/channels/telegram/reading.ts";
import { manualClock, ORIGIN, startApp } from "../support/app.ts";
import { never } from "../support/fake-model.ts";
import { startScheduler } from "../support/reminders.ts";
import { until } from "../support/wait.ts";

const DAILY = { repeat: "daily", time: "10:00" };

test("a clock set back a little does not fire a reminder again", async () => {
  const { remind, wakeAt, posts } = await startScheduler();
  await remind(DAILY);
  for (const time of ["10:00", "07:00", "10:00", "10:01"]) await wakeAt(`2027-03-10T${time}:00Z`);
  expect(posts()).toEqual(["Reminder: stretch"]);
});

test.each([
  ["daily", DAILY],
  ["every two hours", { every: "2 hours" }],
])("a clock that was a year ahead fires a reminder once, and does not silence it for a year: %s", async (_, rule) => {
  const { remind, wakeAt, posts, rows } = await startScheduler();
  await remind(rule);
  await wakeAt("2028-03-10T09:00:00Z");
  expect(posts()).toEqual([expect.stringContaining("late")]);
  await wakeAt("2027-03-10T09:05:00Z");
  await until(() => rows()[0].due_at < Date.parse("2027-03-11"), "the reminder to come back", 2000);
  await wakeAt("2027-03-10T11:01:00Z");
  expect(posts()).toHaveLength(2);
});

test("a clock set back by hours gives no fresh budget, and one that was a year ahead locks nobody out for a year", async () => {
  const clock = manualClock();
  const { say, send, model } = await startApp({ clock });
  model.script({ text: "dear", cost: 6 }, { text: "dear", cost: 6 });
  await say("spend it");
  clock.advance(-12 * HOUR);
  expect(() => send("more")).toThrow("daily budget");
  clock.set("2028-03-10T09:00:00Z");
  await say("spend it again");
  clock.set("2027-03-10T09:05:00Z");
  expect(() => send("more")).toThrow("daily budget");
  clock.advance(DAY + MINUTE);
  expect((await say("a day later")).reply).toBe("ok");
});

test("a forward that waits for further parts does not wait for a clock that was set back", () => {
  const held = [{ id: 1, sessionId: "s", at: DAY, message: readMessage({ text: "hi", forward_origin: {} }) }];
  expect(firstGroup(held, DAY).waitMs).toBeGreaterThan(0);
  expect(firstGroup(held, DAY - HOUR).waitMs).toBeLessThanOrEqual(0);
});

test("a card expires with a jump forward, is used once across a jump back, and does not last for a year", async () => {
  const { use, engine, user, clock, rows } = await startScheduler();
  const ask = async () => {
    await use("reminder_create", { kind: "agent_task", text: "check the news", ...DAILY });
    const { id } = engine.cards.openFor(user).at(-1);
    return () => engine.cards.answer(user, { id, decision: "approve" }, ORIGIN);
  };
  const late = await ask();
  clock.advance(DAY);
  expect(late).toThrow("no such approval");
  const timely = await ask();
  clock.advance(-HOUR);
  await engine.turns.follow(timely().follow);
  expect(timely).toThrow("no such approval");
  expect(rows()).toHaveLength(1);
  clock.advance(365 * DAY);
  const fromTheFuture = await ask();
  clock.advance(-365 * DAY);
  expect(fromTheFuture).toThrow("no such approval");
});

test.each([
  ["back", -365 * DAY, "ok"],
  ["forward", 365 * DAY, "error"],
])(
  "after a jump %s, a living process keeps its turn, and a dead one's is ended or resumed",
  async (_, jump, status) => {
    const clock = manualClock();
    const first = await startApp({ clock });
    first.model.script(never);
    const { sessionId } = first.send("hello");
    await until(() => first.model.requests.length === 1);
    clock.advance(jump);
    const second = await startApp({ clock, home: first.home, model: first.model });
    await second.guest().say("meanwhile");
    expect(second.store.runs.live(sessionId).owner).toBe(first.peers.id);
    await first.close();
    await until(() => !second.store.runs.live(sessionId));
    expect(second.store.runs.turns(sessionId, 1)).toMatchObject([{ status }]);
    expect((await second.say("again")).reply).toBe("ok");
  },
);
