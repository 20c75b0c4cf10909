// The names that users go by over HTTP, of which the owner gives each guest one.
import { AthenaError, invalid, notFound } from "../../base/errors.ts";
import type { SlashCommand } from "../../features/slash.ts";
import type { Store } from "../../store/index.ts";
import { type Identity, type User, userWithId } from "../../store/users.ts";

/** The identity that `X-Athena-User` names. */
function apiIdentity(name: string): Identity {
  return { transport: "http", externalId: name };
}

export class GuestNames {
  constructor(private readonly store: Pick<Store, "db" | "users">) {}

  of(user: User): string | undefined {
    return this.store.db.get<{ name: string }>("SELECT name FROM guest_names WHERE user_id = ?", user.id)?.name;
  }

  bearer(name: string): User | undefined {
    const row = this.store.db.get<{ id: number }>("SELECT user_id AS id FROM guest_names WHERE name = ?", name);
    return row && userWithId(row.id);
  }

  /** Throws unless `name` is well formed, and nobody but `user` has it. It never reads as an id or an identity. */
  requireFree(name: string, user?: User): void {
    if (!/^[a-z][\w.@-]{0,63}$/i.test(name))
      throw invalid("a name starts with a letter from A to Z, and has up to 64 such letters, digits or ._@-");
    const holders = [this.bearer(name), this.store.users.find(apiIdentity(name))];
    if (holders.some((holder) => holder && holder.id !== user?.id))
      throw new AthenaError("already_exists", `another user has the name ${name}`);
  }

  give(user: User, name: string): void {
    this.requireFree(name, user);
    this.store.db.run("INSERT OR REPLACE INTO guest_names (user_id, name) VALUES (?, ?)", user.id, name);
  }
}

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
      privateOnly: true,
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
      privateOnly: true,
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
