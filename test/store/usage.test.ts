import { expect, test } from "bun:test";
import { usageOf } from "../../src/store/usage.ts";
import { startApp } from "../support/app.ts";

test("a chat's usage counts each of thousands of runs once, with its tasks', and keeps an unknown cost unknown", async () => {
  const { store, user, session, as, guest } = await startApp();
  const addRuns = ({ id }, count, cost) =>
    store.db.run(
      `INSERT INTO runs (run_id, session_id, status, model, first_seq, last_seq, model_calls, input_tokens, cost_usd, started_at)
       SELECT ?1 || key, ?1, 'ok', 'm', 0, 0, 2, 10, ?2, 0 FROM json_each(?3)`,
      id,
      cost,
      JSON.stringify(Array(count).fill(0)),
    );
  addRuns(session, 4000, 0.25);
  addRuns(store.sessions.createChild(session, "task", "a task"), 2001, null);
  addRuns(as(user, "a local model").session, 1, null);
  addRuns(guest().session, 5, 1);
  as(user, "unused");
  expect(usageOf(store.db, user.id)).toMatchObject([
    { name: "a local model", runs: 1, cost_usd: null },
    { name: "default", runs: 6001, model_calls: 12_002, input_tokens: 60_010, cost_usd: 1000 },
  ]);
});
