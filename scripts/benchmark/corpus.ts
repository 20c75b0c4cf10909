// Made-up histories, written straight into the tables.
import { MINUTE } from "../../src/base/clock.ts";
import { addDays } from "../../src/base/time.ts";
import { STOP_WORDS } from "../../src/features/memory/search/english.ts";
import type { Db } from "../../src/store/db.ts";
import { assistant, rustDatabase, text, user } from "../../test/ops/rust-database.ts";
import { seeded } from "../../test/support/wait.ts";

const VOCABULARY = 50_000;
const TURNS_PER_SESSION = 100;

export type Writer = (words: number) => string;

/** Sentences whose words are as unevenly common as a language's, with its stop words commonest. */
export function writer(seed = 4): Writer {
  const random = seeded(seed);
  const invented = Array.from({ length: VOCABULARY }, (_, index) => `w${index.toString(36)}x`);
  const vocabulary = [...STOP_WORDS, ...invented];
  const word = (): string | undefined => vocabulary[Math.floor(vocabulary.length ** random()) - 1];
  return (words) => Array.from({ length: Math.ceil(words * (0.5 + random())) }, word).join(" ");
}

/** Fills an empty session with turns a minute apart. Every eleventh `seq` is left free for a marker. */
export function fillSession(db: Db, sessionId: string, messages: number, write: Writer, startAt: number): void {
  db.run(
    `INSERT INTO messages (session_id, seq, role, content, detail, created_at)
     SELECT ?, key + key / 10, iif(key % 2, 'assistant', 'user'), value, '{"stamp":""}', ? + key * ${MINUTE} FROM json_each(?)`,
    sessionId,
    startAt,
    JSON.stringify(Array.from({ length: messages }, () => write(16))),
  );
  const nextSeq = messages + Math.floor(messages / 10);
  db.run("UPDATE sessions SET message_count = ?, next_seq = ? WHERE id = ?", messages, nextSeq, sessionId);
}

export function meal(consumed_date: string): object {
  const numbers = { calories: 512.5, protein_g: 31, carbs_g: 60, fat_g: 12 };
  return { description: "oats and milk", consumed_date, source: "user", ...numbers };
}

/** Five lifts of four sets, and a rowing piece. One lift is trained every day. */
export function workout(session_date: string, day = 0): object {
  const sets = [0, 1, 2, 3].map((set) => ({ weight_kg: 60 + (day % 40) + set, reps: 8, target_reps: 8 }));
  const exercises = [0, 1, 2, 3, 4].map((lift) => ({ name: lift === 0 ? "Squat" : `Lift ${(day + lift) % 30}`, sets }));
  const day_type = ["push", "pull", "legs"][day % 3];
  return { session_date, day_type, exercises, rowing: { time: `7:${10 + (day % 50)}` } };
}

/** Logs a workout and four meals for each of the days before `today`, through the tools. */
export function fillLedgers(use: (tool: string, args: object) => unknown, today: string, days: number): void {
  use("calorie_target_set", { calories: 2400 });
  for (let day = 0; day < days; day++) {
    const date = addDays(today, day - days);
    use("workout_log", { workout: workout(date, day) });
    for (let eaten = 0; eaten < 4; eaten++) use("calorie_log", { meal: meal(date) });
  }
}

/** The path of a database of the Rust Athena. */
export function oldDatabase(messages: number): string {
  const { db, path, add, addUser, addTurn } = rustDatabase();
  db.run("CREATE INDEX runs_by_session ON runs (session_id); BEGIN");
  addUser(1, "cli:local");
  for (let turn = 0; turn < messages / 2; turn++) {
    const id = `chat ${Math.floor(turn / TURNS_PER_SESSION)}`;
    if (turn % TURNS_PER_SESSION === 0) add("sessions", { id, user_id: 1, name: id });
    addTurn(id, [
      user(text(`Question ${turn} about the week's plans`)),
      assistant(text("An answer of some length. ".repeat(8))),
    ]);
  }
  db.run("COMMIT");
  db.close();
  return path;
}
