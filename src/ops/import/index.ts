import { AthenaError, messageOf } from "../../base/errors.ts";
import type { Store } from "../../store/index.ts";
import type { Identity } from "../../store/users.ts";
import { Job, type Report } from "./job.ts";
import { importRecords } from "./records.ts";
import { importSessions } from "./sessions.ts";
import type { Source } from "./source.ts";
import { importUsers } from "./users.ts";

/** The tables that have no counterpart here. */
const LEFT_OUT = {
  sandboxes: "sandboxes, which start afresh",
  browser_links: "browser sign-in links",
  browser_states: "saved browser sign-ins",
  skill_previews: "skills that were previewed and not saved",
  health_connections: "connections to a health service",
  health_oauth_states: "unfinished sign-ins to a health service",
  health_daily: "days of health figures",
  health_points: "health readings",
  health_backfill: "notes on fetching older health readings",
  daily_briefs: "daily briefs, which can be asked for as scheduled tasks",
};

interface Options {
  owner?: Identity;
  /** Gets the whole percentage of the messages that are done, each time that it rises. */
  onProgress?(percent: number): void;
}

/** All of it or none. */
export function importDatabase(source: Source, store: Store, { owner, onProgress }: Options = {}): Report {
  const total = source.count("messages");
  let done = 0;
  const percent = (): number => Math.floor((100 * done) / total);
  try {
    return store.db.transaction((tx) => {
      const job = new Job(tx, source, store);
      importUsers(job, owner);
      importSessions(job, () => {
        const before = percent();
        done++;
        if (percent() > before) onProgress?.(percent());
      });
      importRecords(job);
      for (const [table, what] of Object.entries(LEFT_OUT)) job.leftOut.add(what, source.count(table));
      job.leftOut.add("skills that were removed", source.number("SELECT count(deleted_at) FROM user_skills"));
      return job;
    });
  } catch (error) {
    throw new AthenaError("storage", `nothing was imported: ${messageOf(error)}`);
  }
}
