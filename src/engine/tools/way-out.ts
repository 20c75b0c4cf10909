// The cards that let a session out: to named sites, or for a while to the whole internet.

import * as v from "valibot";
import { includesAddress, NO_REACH, Reach, reachLines, siteOf, storedReach } from "../../base/reach.ts";
import type { Consent } from "../../store/approvals.ts";
import type { Session } from "../../store/sessions.ts";
import { siteGrant } from "../../store/sites.ts";
import type { ToolContext } from "./tool.ts";

const SHARED_HOSTS = "On a shared host, such as a code forge or a package index, anyone can receive what is sent.";

/** What a card says of sites and secrets. Put it before the model's text, which could imitate it. */
export function reachOnCard(reach: Reach): string[] {
  return [...reachLines(reach), ...(reach.sites.length > 0 ? [SHARED_HOSTS] : [])];
}

/** Asks for sites and secrets for one call. `mayLast` offers Always allow, which is never for a secret. */
export function reachConsent(action: string, reach: Reach, { mayLast }: { mayLast: boolean }): Consent {
  return {
    summary: [...reachOnCard(reach), action].join("\n"),
    grants: mayLast && reach.secrets.length === 0 ? reach.sites.map(siteGrant) : undefined,
    payload: reach,
  };
}

/** Asks for the site of an address, unless the session is a task that has it. */
export function addressConsent(action: string, address: URL, { reach }: Session): Consent | undefined {
  if (reach !== null && includesAddress(storedReach(reach).sites, address)) return undefined;
  return reachConsent(action, { sites: [siteOf(address)], secrets: [] }, { mayLast: reach === null });
}

/** Asks to open the whole internet, starting with `action`, which may use these secrets. */
export function openingConsent(action: string, secrets: string[] = []): Consent {
  const reach = { sites: [], secrets };
  const warning =
    "This opens the internet, all of it, to this session for an hour. Text from outside could talk the model into sending out what it has seen.";
  return { summary: [...reachOnCard(reach), action, "", warning].join("\n"), opensNetwork: true, payload: reach };
}

/** What the card of this call showed, if it had one. */
export function approvedReach({ approved }: Pick<ToolContext, "approved">): Reach {
  return v.is(Reach, approved?.payload) ? approved.payload : NO_REACH;
}
