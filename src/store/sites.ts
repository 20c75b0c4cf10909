// What a session may reach without asking. A site that is always allowed is one of its user's grants.
import { type Reach, storedReach } from "../base/reach.ts";
import type { Session } from "./sessions.ts";
import { type User, type Users, userWithId } from "./users.ts";

const PREFIX = "site:";

export function siteGrant(site: string): string {
  return PREFIX + site;
}

function grantedSites(users: Users, user: User): string[] {
  return users.grants(user).flatMap((name) => (name.startsWith(PREFIX) ? [name.slice(PREFIX.length)] : []));
}

/** A task whose card listed its sites and secrets has those alone, whatever else its user has allowed. */
export function standingReach(users: Users, { reach, userId }: Session): Reach {
  return reach === null ? { sites: grantedSites(users, userWithId(userId)), secrets: [] } : storedReach(reach);
}
