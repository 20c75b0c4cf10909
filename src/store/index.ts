import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Clock } from "../base/clock.ts";
import type { Config } from "../config.ts";
import { Approvals } from "./approvals.ts";
import { Blobs } from "./blobs.ts";
import type { Db } from "./db.ts";
import { Habits } from "./habits.ts";
import { Inbox } from "./inbox.ts";
import { openDatabase } from "./open.ts";
import { Outbox } from "./outbox.ts";
import { Processes } from "./processes.ts";
import { Runs } from "./runs.ts";
import { Sessions } from "./sessions.ts";
import { Settings } from "./settings.ts";
import { Spend } from "./spend.ts";
import { Sweeper } from "./sweeper.ts";
import { Tokens } from "./tokens.ts";
import { Transcript } from "./transcript.ts";
import { Users } from "./users.ts";

/** The engine's tables. A feature runs its own SQL on `db`. */
export interface Store {
  db: Db;
  approvals: Approvals;
  blobs: Blobs;
  habits: Habits;
  inbox: Inbox;
  outbox: Outbox;
  processes: Processes;
  runs: Runs;
  sessions: Sessions;
  settings: Settings;
  spend: Spend;
  sweeper: Sweeper;
  tokens: Tokens;
  transcript: Transcript;
  users: Users;
}

export function openStore(
  config: Pick<Config, "home" | "database" | "timezone" | "ATHENA_USER_FILES_MB">,
  clock: Clock,
  migrations: readonly string[],
): Store {
  mkdirSync(config.home, { recursive: true, mode: 0o700 });
  const db = openDatabase(config.database, join(config.home, "backups"), migrations);
  const users = new Users(db, clock, config.timezone);
  users.ensureOwner();
  const settings = new Settings(db);
  const approvals = new Approvals(db, clock);
  return {
    db,
    approvals,
    blobs: new Blobs(db, clock, config.ATHENA_USER_FILES_MB),
    habits: new Habits(settings, clock),
    inbox: new Inbox(db),
    outbox: new Outbox(db, clock),
    processes: new Processes(db),
    runs: new Runs(db, clock),
    sessions: new Sessions(db, clock),
    settings,
    spend: new Spend(db, clock),
    sweeper: new Sweeper(db, clock, approvals.expiry),
    tokens: new Tokens(db, clock),
    transcript: new Transcript(db, clock),
    users,
  };
}
