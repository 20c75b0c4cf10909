// How late the compiled binary fires reminders among 100,000, and what it costs while it waits.
import { Database } from "bun:sqlite";
import { DAY, MINUTE, SECOND } from "../../../src/base/clock.ts";
import { installation } from "../../../test/support/binary.ts";
import { until } from "../../../test/support/wait.ts";
import { cpuMs, median, percentile, type Suite } from "../measure.ts";

const STORED = 100_000;
const USERS = 2000;
const SPREAD = 500;
const BURST = 1000;
const IDLE_MS = 15 * SECOND;

export const measure: Suite = async () => {
  const athena = installation();
  await athena.run(["sessions"]);
  using db = new Database(athena.database);
  db.run("PRAGMA busy_timeout = 5000");
  const numbers = (count: number): string =>
    `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
  db.run(`${numbers(USERS)} INSERT OR IGNORE INTO users (id, created_at) SELECT i, 0 FROM n`);
  db.run(
    "INSERT INTO identities (transport, external_id, user_id, created_at) SELECT 'telegram', id, id, 0 FROM users",
  );
  db.run(`${numbers(STORED)} INSERT INTO reminders (user_id, kind, text, recurrence, status, next_run_at, created_at, updated_at)
    SELECT i % ${USERS} + 1, 'notify', i, '{"repeat":"daily","time":"09:00"}', 'active', ${Date.now() + DAY} + i * ${MINUTE}, 0, 0 FROM n`);
  const { child, api } = await athena.serve();

  await Bun.sleep(3 * SECOND);
  const before = cpuMs(child.pid);
  await Bun.sleep(IDLE_MS);
  const idleShare = ((cpuMs(child.pid) - before) / IDLE_MS) * 100;

  /** Each post is timed as its row becomes visible to another connection, so the commit is included. */
  const lateness = async (count: number, gapMs: number): Promise<number[]> => {
    const start = Date.now() + SECOND;
    db.run("DELETE FROM outbox");
    db.run(`UPDATE reminders SET next_run_at = ${start} + id * ${gapMs} WHERE id <= ${count}`);
    // Resuming one of the owner's makes the scheduler look again.
    for (const verb of ["pause", "resume"]) await api.post(`/reminders/${STORED}/${verb}`);
    const late: number[] = [];
    const arrivals = db.query<{ id: number }, [number]>(
      "SELECT substr(payload ->> '$.text', length('Reminder: ') + 1) + 0 AS id FROM outbox ORDER BY outbox.id LIMIT -1 OFFSET ?",
    );
    await until(() => {
      for (const { id } of arrivals.all(late.length)) late.push(Date.now() - start - id * gapMs);
      return late.length === count;
    });
    return late;
  };
  const spread = await lateness(SPREAD, 20);
  const burst = await lateness(BURST, 0);
  return [
    {
      name: "due to outbox, median",
      value: median(spread),
      unit: "ms",
      note: `${SPREAD} due 20 ms apart, of ${STORED} stored`,
    },
    { name: "due to outbox, p99", value: percentile(spread, 0.99), unit: "ms", atMost: 1000 },
    {
      name: "due to outbox in a burst, p99",
      value: percentile(burst, 0.99),
      unit: "ms",
      atMost: 1000,
      note: `${BURST} due at once`,
    },
    { name: "CPU while idle", value: idleShare, unit: "% of a core", atMost: 0.1, note: `over ${IDLE_MS / SECOND} s` },
  ];
};
