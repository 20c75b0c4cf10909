// An installation after years of use, with the skew of a real one: the owner has most sessions, and one is huge.
import { DAY, MINUTE } from "../../../src/base/clock.ts";
import { localDate } from "../../../src/base/time.ts";
import type { App } from "../../../src/features/app.ts";
import type { Db } from "../../../src/store/db.ts";
import type { Session } from "../../../src/store/sessions.ts";
import { OWNER, type User } from "../../../src/store/users.ts";
import { fillLedgers, fillSession, type Writer, writer } from "../corpus.ts";

const USERS = 20;
const MESSAGES_PER_SESSION = 200;
const TASKS_SHARE = 0.1;
export const LONG_SESSION = "long";
/** The guest with the most sessions. */
export const BUSY_GUEST = { transport: "http", externalId: "guest1" };

/** What the engine would have written beside a session's messages: markers, a summary every 1,000 messages, and runs. */
function addBookkeeping(db: Db, { id, userId }: Session, summary: string): void {
  db.run(
    `INSERT INTO messages (session_id, seq, role, content, detail, created_at)
     SELECT session_id, seq + 1, 'marker', iif(seq % 1100 = 1098, ?2, ''), CASE
       WHEN seq % 1100 = 1098 THEN json_object('type', 'summary', 'through', seq - 109)
       WHEN seq % 2 THEN '{"type":"started","callId":"call_0"}'
       ELSE '{"type":"output","output":{"kind":"notice","text":"Remembered fact 0: likes tea"}}' END, created_at
     FROM messages WHERE session_id = ?1 AND seq % 11 = 9`,
    id,
    summary,
  );
  db.run(
    `INSERT INTO runs (run_id, session_id, status, model, first_seq, last_seq, model_calls, input_tokens, output_tokens,
       cost_usd, calls_json, owner, started_at, ended_at)
     SELECT printf('%036d', id), session_id, 'ok', 'model-' || (id % 3), seq, seq + 1, 1, 2000, 50, 0.00001,
       json_array(json_object('raw', hex(zeroblob(100)))), 'gone', created_at, created_at
     FROM messages WHERE session_id = ? AND role = 'user'`,
    id,
  );
  const own = "FROM runs WHERE session_id = ?1";
  db.run(`INSERT INTO inbox (session_id, key, owner, run_id) SELECT session_id, run_id, owner, run_id ${own}`, id);
  db.run(
    `INSERT INTO spend (user_id, kind, model, tokens, cost_usd, charged_usd, at)
     SELECT ?2, 'model', model, 2050, cost_usd, cost_usd, started_at ${own}`,
    id,
    userId,
  );
}

function addBelongings({ store, features }: App, user: User, write: Writer, days: number): void {
  const tools = new Map(features.flatMap((feature) => feature.tools.map((tool) => [tool.name, tool])));
  const context = { user, session: store.sessions.current(user), notify() {} };
  const use = (name: string, args: object): unknown =>
    store.db.transaction((tx) => tools.get(name).bind(args).run(context, tx));
  fillLedgers(use, localDate(Date.now(), "UTC"), days);
  for (let index = 0; index < 40; index++) use("memory_save", { text: `${index} ${write(6)}` });
  store.db.run(
    `INSERT INTO reminders (user_id, kind, text, status, next_run_at, created_at, updated_at)
     SELECT ?1, 'notify', value, iif(key < 20, 'active', 'done'), iif(key < 20, ?2 + ${DAY}, NULL), ?2 - key * ${DAY}, ?2 FROM json_each(?3)`,
    user.id,
    Date.now(),
    JSON.stringify(Array.from({ length: days }, () => write(6))),
  );
}

/** A tenth of the messages are in the long session. Of the other sessions, the owner has 70% and one guest 10%. */
export function populate(app: App, messages: number): void {
  const { db, sessions, users } = app.store;
  const write = writer();
  const summary = write(800);
  const guests = Array.from({ length: USERS - 1 }, (_, index) =>
    users.findOrCreate({ transport: "http", externalId: `guest${index + 1}` }),
  );
  const fill = (session: Session, size: number, daysAgo: number): void => {
    fillSession(db, session.id, size, write, Math.round(Date.now() - daysAgo * DAY - size * MINUTE));
    addBookkeeping(db, session, summary);
  };
  const count = messages / MESSAGES_PER_SESSION;
  const long = sessions.open(OWNER, LONG_SESSION);
  db.transaction(() => {
    for (let index = 0; index < count; index++) {
      const user = index % 10 < 7 ? OWNER : guests[index % 10 === 7 ? 0 : index % guests.length];
      const isTask = index % (1 / TASKS_SHARE) === 0;
      const session = isTask ? sessions.createChild(long, "task", write(4)) : sessions.create(user, `chat ${index}`);
      fill(session, MESSAGES_PER_SESSION * 0.9, 365 * (1 - index / count));
    }
    fill(long, messages / 10, 0);
    addBelongings(app, OWNER, write, 3653);
    for (const guest of guests) addBelongings(app, guest, write, guest === guests[0] ? 3653 : 10);
  });
}
