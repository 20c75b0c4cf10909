import { REMINDERS_CHANGED } from "../../src/features/reminders/table.ts";
import { manualClock, ORIGIN, startApp } from "./app.ts";
import { until } from "./wait.ts";

/** An Athena whose scheduler runs on a clock that the test moves. It starts on Wednesday 10 March 2027, 09:00 UTC. */
export async function startScheduler({ clock = manualClock(), ...options } = {}) {
  const app = await startApp({ clock, background: true, ...options });
  const { engine, store, peers } = app;
  const isDue = () => store.db.get("SELECT 1 FROM reminders WHERE status = 'active' AND due_at <= ?", clock.now());

  /** Moves the clock, and resolves once all that was due has fired. */
  const wakeAt = async (time) => {
    clock.set(time);
    peers.wake(REMINDERS_CHANGED);
    await until(() => !isDue(), "what is due to fire");
  };

  /** Approves the user's newest card, and gives the result of its call. */
  const approve = async (who = app) => {
    const { id } = engine.cards.openFor(who.user).at(-1);
    await engine.turns.follow(engine.cards.answer(who.user, { id, decision: "approve" }, ORIGIN).follow);
    return who.entries().findLast(({ role }) => role === "tool").content;
  };

  return {
    ...app,
    clock,
    wakeAt,
    approve,
    /** The same, and waits for the tasks that it started. */
    runAt: async (time) => {
      await wakeAt(time);
      await engine.runner.idle();
    },
    remind: async (args, who = app) => (await who.use("reminder_create", { text: "stretch", ...args })).json,
    async schedule(args, who = app) {
      await who.use("reminder_create", { kind: "agent_task", text: "check the news", ...args });
      return JSON.parse(await approve(who));
    },
    /** What was posted to a chat, unprompted. */
    posts: (who = app) =>
      store.transcript.messages(who.session.id).flatMap(({ runId, entry }) => (runId === null ? entry.content : [])),
    rows: () => store.db.all("SELECT * FROM reminders ORDER BY id"),
  };
}
