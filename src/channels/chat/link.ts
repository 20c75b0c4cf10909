import { AthenaError, invalid, notFound } from "../../base/errors.ts";
import type { SlashCommand } from "../../features/slash.ts";
import type { Store } from "../../store/index.ts";
import type { User } from "../../store/users.ts";
import { apiIdentity, GuestNames } from "./guests.ts";

/** `/link` and `/unlink`: the names under which a user reaches the same sessions over HTTP. */
export function linkCommands(store: Store): SlashCommand[] {
  const names = new GuestNames(store);
  const requireEntitled = (user: User, name: string): void => {
    const given = names.of(user);
    if (name === given) return;
    if (!user.isOwner) {
      const may = given ? `you may link only ${given}` : "you may link only a name that the owner has given you";
      throw new AthenaError("forbidden", may);
    }
    if (names.bearer(name)) throw new AthenaError("already_exists", `you gave the name ${name} to a guest`);
  };
  return [
    {
      name: "link",
      usage: "API_USER_ID",
      summary: "Share your sessions with an API name",
      run({ user, args: name }) {
        if (!/^[!-~]{1,256}$/.test(name)) throw invalid("give one word of plain ASCII, as in /link my-api-name");
        requireEntitled(user, name);
        store.users.link(apiIdentity(name), user);
        return { text: `Linked. Requests with X-Athena-User: ${name} now act as you. /unlink ${name} undoes it.` };
      },
    },
    {
      name: "unlink",
      usage: "API_USER_ID",
      summary: "Undo a /link",
      run({ user, args: name }) {
        if (store.users.find(apiIdentity(name))?.id !== user.id) {
          const linked = store.users.identities(user).filter(({ transport }) => transport === "http");
          const known = linked.map(({ externalId }) => externalId).join(", ");
          throw notFound(known ? `name one of your links: ${known}` : "you have no links");
        }
        store.users.unlink(apiIdentity(name));
        return { text: `Unlinked ${name}.` };
      },
    },
  ];
}
