// A database in the Rust Athena's format.
import { Database } from "bun:sqlite";
import { join } from "node:path";
import { tempDir } from "../support/cleanup.ts";

const TABLES = {
  messages: "session_id, seq, json, PRIMARY KEY (session_id, seq)",
  runs: `run_id PRIMARY KEY, session_id, started_at, ended_at, model, status, error, first_seq, last_seq, input_tokens, output_tokens, total_tokens,
    cached_input_tokens, cache_creation_input_tokens, reasoning_tokens, tool_use_prompt_tokens, model_calls, calls_json`,
  users: "id INTEGER PRIMARY KEY, transport, external_id, created_at",
  sessions: "id PRIMARY KEY, user_id, name, created_at",
  selected_sessions: "user_id PRIMARY KEY, session_id, selected_at",
  sandboxes: "session_id, sandbox_id, bash_session, code_language, code_context, created_at, expires_at",
  browser_links: "token, session_id, url, expires_at",
  browser_states: "user_id, state, saved_at",
  compactions:
    "session_id, through_seq, summary, model, input_tokens, output_tokens, created_at, PRIMARY KEY (session_id, through_seq)",
  user_identities: "transport, external_id, user_id, created_at",
  calorie_logs: `id INTEGER PRIMARY KEY, user_id, request_key, request_hash, description, consumed_date, calories, protein_g, carbs_g, fat_g,
    meal_type, source, version, created_at, updated_at, deleted_at`,
  user_settings: "user_id PRIMARY KEY, timezone, updated_at",
  workout_sessions:
    "id INTEGER PRIMARY KEY, user_id, request_key, request_hash, session_date, day_type, notes, version, created_at, updated_at, deleted_at",
  workout_sets:
    "session_id, exercise_index, set_index, exercise, exercise_key, reps, weight_kg, target_reps, is_warmup, notes",
  rowing_results: "session_id PRIMARY KEY, distance_m, time_ms",
  jobs: `id INTEGER PRIMARY KEY, user_id, kind, payload, next_run_at, recurrence, status, lease_until, attempts, sent_at, last_error, created_at,
    updated_at, confirm_code, confirm_session, confirm_expires_at`,
  user_skills:
    "id INTEGER PRIMARY KEY, user_id, name, description, body, origin, source_repo, source_path, source_sha, created_at, updated_at, deleted_at",
  user_skill_files: "skill_id, path, content",
  skill_previews: "user_id, preview_id, session_id, payload, created_at, expires_at",
};

export const THEN = Date.parse("2026-10-10T06:30:00Z");

export const text = (words) => ({ type: "text", text: words });
export const user = (...content) => ({ role: "user", content });
export const assistant = (...content) => ({ role: "assistant", id: null, content });
export const toolCall = (id, name, args = {}) => ({
  type: "toolcall",
  id,
  provider: { call_id: id },
  function: { name, arguments: args },
  signature: null,
});
export const toolResult = (id, name, ...content) => ({ type: "toolresult", call: id, name, content });

export function rustDatabase(version = 16) {
  const path = join(tempDir(), "old #1.db");
  const db = new Database(path);
  db.run(`PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA user_version = ${version}`);
  for (const [name, columns] of Object.entries(TABLES)) db.run(`CREATE TABLE ${name} (${columns})`);
  if (version >= 14) db.run("CREATE TABLE health_daily (user_id, date, metrics, updated_at)");

  /** Any `created_at` and `updated_at` are filled in. */
  const add = (table, given) => {
    const times = ["created_at", "updated_at"]
      .filter((name) => TABLES[table]?.includes(name))
      .map((name) => [name, THEN]);
    const row = { ...Object.fromEntries(times), ...given };
    const names = Object.keys(row);
    db.query(`INSERT INTO ${table} (${names.join()}) VALUES (${names.map(() => "?").join()})`).run(
      ...Object.values(row),
    );
  };
  const addUser = (id, ...identities) => {
    add("users", { id });
    for (const [transport, external_id] of identities.map((identity) => identity.split(":")))
      add("user_identities", { transport, external_id, user_id: id });
  };
  /** Messages, and the run that covers them. */
  const addTurn = (session_id, messages, run = {}) => {
    const first_seq = db
      .query("SELECT coalesce(max(seq) + 1, 0) FROM messages WHERE session_id = ?")
      .values(session_id)[0][0];
    for (const [index, message] of messages.entries())
      add("messages", {
        session_id,
        seq: first_seq + index,
        json: typeof message === "string" ? message : JSON.stringify(message),
      });
    const usage = {
      input_tokens: 100,
      output_tokens: 10,
      cached_input_tokens: 40,
      cache_creation_input_tokens: 5,
      reasoning_tokens: 2,
    };
    const calls_json = JSON.stringify([
      { call_index: 0, finish_reason: "stop", usage, raw: { usage: { cost: 0.25 } } },
    ]);
    const span = {
      first_seq,
      last_seq: first_seq + messages.length - 1,
      started_at: THEN + first_seq,
      ended_at: THEN + first_seq + 1,
    };
    add("runs", {
      run_id: crypto.randomUUID(),
      session_id,
      model: "old/model",
      status: "ok",
      model_calls: 1,
      calls_json,
      ...usage,
      ...span,
      ...run,
    });
  };
  return { path, db, add, addUser, addTurn };
}
