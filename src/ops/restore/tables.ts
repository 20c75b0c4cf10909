// What a restore does with each table. One that is not named here is taken to give access: a row of it comes back
// only if the replaced database still has it, and as it is there. So a new kind of access is safe without a word here.
import type { Db } from "../../store/db.ts";

/** What a backup is for. These go back to its moment. */
const CONTENTS = new Set(
  `settings users sessions messages inbox runs blobs spend spend_minutes processes duties imports
   deleted_sessions scratch_sessions facts forgotten_facts quotes passages search_cursor
   reminders user_skills user_skill_files mcp_listings claude_jobs claude_volumes chat_commands chat_buttons
   approval_endings chat_overheard chat_previews thread_sessions
   calorie_logs calorie_targets workouts workout_lifts workout_rotations`.split(/\s+/),
);

/** A row in either database is a reason for caution, so both count. */
export const CAUTIONS = ["tainted_workspaces", "tainted_replies", "tainted_logs", "removed_users", "chat_seen"];

/** Good only at the backup's moment, so they are emptied: cards, one-time links, sandboxes and half-received messages. */
export const PASSING = [
  "approvals",
  "approval_calls",
  "chat_cards",
  "login_codes",
  "pairing_codes",
  "browser_links",
  "secret_links",
  "sandboxes",
  "chat_held",
];

/** The outbox and the bots' places in their messengers are among them, so that nothing is sent or taken in twice. */
export function revocableTables(db: Db): string[] {
  return db
    .all<{ name: string }>("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' ORDER BY name")
    .map(({ name }) => name)
    .filter((name) => !name.startsWith("sqlite_") && !CONTENTS.has(name) && ![...CAUTIONS, ...PASSING].includes(name));
}
