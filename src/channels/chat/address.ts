// An address is a chat's id, followed in a topic or thread by a colon and its id. A private chat has its account's id.
import type { Address } from "../../store/inbox.ts";
import type { Identity } from "../../store/users.ts";

export function chatOf(address: string): string {
  return address.replace(/:.*/s, "");
}

/** Unprompted output goes to the private chat of a user's first account at any of these messengers. */
export function homeAddress(identities: Identity[], messengers: ReadonlyArray<{ name: string }>): Address | undefined {
  const first = identities.find(({ transport }) => messengers.some(({ name }) => name === transport));
  return first && { channel: first.transport, address: first.externalId };
}
