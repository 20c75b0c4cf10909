// An address is a chat's id, followed in a topic or thread by a colon and its id. A private chat has its account's id.
import type { Address } from "../../store/inbox.ts";
import type { User, Users } from "../../store/users.ts";

export function chatOf(address: string): string {
  return address.replace(/:.*/s, "");
}

export function threadOf(address: string): string | undefined {
  return /:(.*)/s.exec(address)?.[1];
}

/** Unprompted output goes to the chat in which a user last wrote, or else to their first at any of these messengers. */
export function homeAddress(
  users: Users,
  user: User,
  messengers: ReadonlyArray<{ name: string }>,
): Address | undefined {
  const home = users.identitiesByUse(user).find(({ transport }) => messengers.some(({ name }) => name === transport));
  return home && { channel: home.transport, address: home.externalId };
}
