import type { Consent } from "../../store/approvals.ts";

/** Asks the user to open a tainted session's way to the internet, starting with `action`. */
export function openingConsent(action: string): Consent {
  return {
    summary: `${action}\n\nThis opens the internet for the rest of this session. The session has read text from outside, which could talk the model into sending out what it has seen.`,
    opensNetwork: true,
  };
}
