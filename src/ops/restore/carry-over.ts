// A restore takes back what was said, but not what was revoked, tainted or spent since the backup.
import type { Db } from "../../store/db.ts";
import { OWNER } from "../../store/users.ts";
import { CAUTIONS, revocableTables } from "./tables.ts";

const REMOVE_USERS = `DELETE FROM main.users WHERE EXISTS (SELECT 1 FROM replaced.removed_users AS gone
  WHERE gone.id = users.id AND coalesce(gone.created_at, users.created_at) = users.created_at)`;

const RESTRICT_SESSIONS = `UPDATE main.sessions AS own
  SET tainted = max(own.tainted, later.tainted), open_until = min(own.open_until, later.open_until), reach = later.reach
  FROM replaced.sessions AS later NOT INDEXED WHERE later.id = own.id`;

/** A task that was cancelled stays so, one that has run does not run again, and none regains a site or a secret. */
const FOLLOW_SCHEDULED_TASKS = `UPDATE main.reminders AS own
  SET (status, recurrence, next_run_at, again_at, reach) = (later.status, later.recurrence, later.next_run_at, later.again_at, later.reach)
  FROM replaced.reminders AS later
  WHERE own.kind = 'agent_task' AND later.id = own.id AND later.created_at = own.created_at AND later.updated_at >= own.updated_at`;

/** No id is given out twice, or a button on an old card would answer a new one. */
const SKIP_IDS = `
  INSERT INTO main.sqlite_sequence SELECT * FROM replaced.sqlite_sequence WHERE name NOT IN (SELECT name FROM main.sqlite_sequence);
  UPDATE main.sqlite_sequence AS own SET seq = max(own.seq, later.seq) FROM replaced.sqlite_sequence AS later WHERE later.name = own.name`;

const CHARGE = "user_id, kind, model, tokens, cost_usd, charged_usd, at";
/** Equal charges of one instant are numbered, so that each counts. */
const charges = (schema: string): string =>
  `SELECT ${CHARGE}, row_number() OVER (PARTITION BY ${CHARGE}) FROM ${schema}.spend NOT INDEXED`;
const ADD_SPEND = `INSERT INTO main.spend (${CHARGE})
  SELECT ${CHARGE} FROM (${charges("replaced")} EXCEPT ${charges("main")}) ORDER BY at`;

function columnsOf(db: Db, table: string): string[] {
  return db.all<{ name: string }>("SELECT name FROM pragma_table_info(?, 'main')", table).map(({ name }) => name);
}

/** The columns that say which row it is, and whose. */
function keyOf(db: Db, table: string): string[] {
  const sql = `SELECT name FROM pragma_table_info(?1, 'main') WHERE pk OR name = 'user_id'
    UNION SELECT part.name FROM pragma_index_list(?1, 'main') AS list, pragma_index_info(list.name, 'main') AS part
    WHERE list."unique" AND part.name IS NOT NULL`;
  const key = db.all<{ name: string }>(sql, table).map(({ name }) => name);
  return key.length > 0 ? key : columnsOf(db, table);
}

/** The replaced database has no say on a user whom it never knew, as when a restore is undone. */
function follow(db: Db, table: string): string[] {
  const columns = columnsOf(db, table);
  const isSame = keyOf(db, table)
    .map((name) => `own.[${name}] IS later.[${name}]`)
    .join(" AND ");
  const isKnown = columns.includes("user_id")
    ? "own.user_id IS NULL OR own.user_id IN (SELECT id FROM replaced.users)"
    : "1";
  // Read once and without its indexes, which are where damage hides.
  const later = `WITH later AS MATERIALIZED (SELECT * FROM replaced.[${table}] NOT INDEXED)`;
  return [
    `${later} DELETE FROM main.[${table}] AS own WHERE (${isKnown}) AND NOT EXISTS (SELECT 1 FROM later WHERE ${isSame})`,
    `${later} UPDATE main.[${table}] AS own SET ${columns.map((name) => `[${name}] = later.[${name}]`).join(", ")} FROM later WHERE ${isSame}`,
  ];
}

function unite(db: Db, table: string): string {
  const known = columnsOf(db, table).includes("user_id") ? "WHERE user_id IN (SELECT id FROM main.users)" : "";
  return `INSERT OR IGNORE INTO main.${table} SELECT * FROM replaced.${table} NOT INDEXED ${known}`;
}

/** One that was made afresh, or emptied, lacks rows that nobody revoked. */
function isSameInstallation(db: Db): boolean {
  const sql = `SELECT 1 FROM main.settings JOIN replaced.settings USING (name, value)
    WHERE name = 'install_secret' AND NOT EXISTS (SELECT 1 FROM replaced.removed_users WHERE id = ?)`;
  return db.get(sql, OWNER.id) !== undefined;
}

/** Damage to one table does not keep the others from being read. */
function succeeds(step: () => unknown): boolean {
  try {
    return step() !== false;
  } catch {
    return false;
  }
}

/** `replaced` is a throwaway copy in the format of `db`. False unless all of it could be carried over. */
export function carryOver(db: Db, replaced: string): boolean {
  const statements = [
    REMOVE_USERS,
    ...revocableTables(db).flatMap((table) => follow(db, table)),
    ...CAUTIONS.map((table) => unite(db, table)),
    RESTRICT_SESSIONS,
    FOLLOW_SCHEDULED_TASKS,
    SKIP_IDS,
    ADD_SPEND,
  ];
  if (!succeeds(() => db.sqlite.run("ATTACH ? AS replaced", [replaced]))) return false;
  try {
    if (!succeeds(() => isSameInstallation(db))) return false;
    return statements.map((sql) => succeeds(() => db.sqlite.run(sql))).every(Boolean);
  } finally {
    db.sqlite.run("DETACH replaced");
  }
}
