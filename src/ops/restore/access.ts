import { count, printable } from "../../base/text.ts";
import { Vault } from "../../sandbox/secrets/vault.ts";
import type { Store } from "../../store/index.ts";
import { formatIdentity } from "../../store/users.ts";

/** A line for each user, with each of their ways in. */
export function describeAccess({ db, users, tokens }: Store): string[] {
  const issued = tokens.list();
  return users.all().map((user) => {
    const paired = db.all<{ name: string }>(
      "SELECT 'paired ' || channel || ':' || id AS name FROM chat_accounts WHERE user_id = ?",
      user.id,
    );
    const signIns = db.all("SELECT 1 FROM sign_ins WHERE user_id = ?", user.id).length;
    const ways = [
      ...users.identities(user).map(formatIdentity),
      ...paired.map(({ name }) => name),
      ...issued
        .filter(({ userId }) => userId === user.id)
        .map(({ id, label }) => (label ? `token ${id} (${label})` : `token ${id}`)),
      ...users.grants(user).map((name) => `grant ${name}`),
      ...(signIns > 0 ? [count(signIns, "saved sign-in")] : []),
      ...new Vault(db).list(user.id).map(({ name }) => `secret ${name}`),
    ];
    return printable(`${user.isOwner ? "The owner" : `User ${user.id}`}: ${ways.join(", ")}`);
  });
}
