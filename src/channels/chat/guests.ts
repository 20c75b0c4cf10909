// The names that the owner gives to guests.
import { AthenaError, invalid } from "../../base/errors.ts";
import type { Store } from "../../store/index.ts";
import { type Identity, type User, userWithId } from "../../store/users.ts";

/** The identity that `X-Athena-User` names. */
export function apiIdentity(name: string): Identity {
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
