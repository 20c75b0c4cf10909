import { notFound } from "../../base/errors.ts";
import { zoneNamed } from "../../base/time.ts";
import { formatIdentity, type Identity, OWNER, type User } from "../../store/users.ts";
import type { Job } from "./job.ts";

/** Where the Rust Athena takes a user to be until they say otherwise. */
const DEFAULT_ZONE = "Asia/Kolkata";

interface SourceUser {
  id: number;
  created_at: number;
  timezone: string | null;
  /** They have something whose dates or times depend on a zone. */
  active: 0 | 1;
}

/** Someone who already has one of these identities here is the same person. A string is why they are left out. */
function findOrCreate(job: Job, row: SourceUser): User | string {
  const { users } = job.store;
  const identities = job.source.all<Identity & { created_at: number }>(
    "SELECT transport, external_id AS externalId, created_at FROM user_identities WHERE user_id = ? ORDER BY created_at",
    row.id,
  );
  const [known] = identities.flatMap((identity) => users.find(identity) ?? []).sort((a, b) => a.id - b.id);
  if (!known && job.earlier("users", row)) return "users who were imported before and removed here";
  const user = known ?? (identities[0] && users.findOrCreate(identities[0]));
  if (!user) return "users with no identity";
  job.note("users", row, 0);
  job.tx.run("UPDATE users SET created_at = min(created_at, ?) WHERE id = ?", row.created_at, user.id);
  if (!known) job.imported.add("users");
  if (!known && identities.some(({ transport }) => transport === "telegram"))
    job.adjusted.add("Telegram users, whom the bot lets in only once they pair or ATHENA_TELEGRAM_USERS lists them");
  for (const identity of identities) {
    const holder = users.find(identity);
    if (!holder) users.link(identity, user);
    else if (holder.id !== user.id)
      job.leftOut.add(`the link to ${formatIdentity(identity)}, who is another user here`);
    job.tx.run(
      "UPDATE identities SET created_at = min(created_at, ?) WHERE transport = ? AND external_id = ? AND user_id = ?",
      identity.created_at,
      identity.transport,
      identity.externalId,
      user.id,
    );
  }
  return user;
}

function importZone(job: Job, user: User, { timezone, active }: SourceUser): void {
  const { users } = job.store;
  if (timezone === null && !active) return;
  const zone = zoneNamed(timezone ?? DEFAULT_ZONE);
  const chosen = users.chosenZone(user);
  if (zone === undefined) job.leftOut.add(`the time zone ${JSON.stringify(timezone)}, which names no place`);
  else if (chosen === undefined) {
    users.setZone(user, zone);
    if (timezone === null) job.adjusted.add(`users who had named no zone, and stay in ${DEFAULT_ZONE}`);
    else job.imported.add("time zones");
  } else if (timezone !== null && chosen !== zone) job.leftOut.add("time zones of users who have named another here");
}

function makeOwner({ source, store }: Job, identity: Identity): void {
  const sql = "SELECT count(*) FROM user_identities WHERE transport = ? AND external_id = ?";
  if (source.number(sql, identity.transport, identity.externalId) === 0)
    throw notFound(`the file has no user ${formatIdentity(identity)}`);
  store.users.link(identity, OWNER);
}

/** `owner` is who in the source is the owner here, besides `cli:local`. */
export function importUsers(job: Job, owner: Identity | undefined): void {
  if (owner) makeOwner(job, owner);
  // Two of them may be one user here, and then a zone that was named must come before the default.
  const rows = job.source.all<SourceUser>(
    `SELECT id, created_at, timezone, id IN (SELECT user_id FROM sessions UNION SELECT user_id FROM jobs) AS active
     FROM users LEFT JOIN user_settings ON user_id = id ORDER BY timezone IS NULL, id`,
  );
  for (const row of rows) {
    const user = findOrCreate(job, row);
    if (typeof user === "string") job.leftOut.add(user);
    else {
      job.users.set(row.id, user);
      importZone(job, user, row);
    }
  }
}
