// All that a user has allowed and can take back, for `/approvals`.
import { MINUTE } from "../../base/clock.ts";
import { trySite } from "../../base/reach.ts";
import { count } from "../../base/text.ts";
import type { App } from "../../features/app.ts";
import type { Allowance, Controls } from "../../features/feature.ts";
import { siteGrant } from "../../store/sites.ts";
import { isUnfinished, tasksOf } from "../../store/tasks.ts";
import type { User } from "../../store/users.ts";

export class Allowances {
  constructor(
    private readonly app: Pick<App, "store" | "clock">,
    private readonly features: readonly Controls[],
  ) {}

  #openings(user: User): Allowance[] {
    const { db, sessions } = this.app.store;
    const [opened, now] = [sessions.opened(user), this.app.clock.now()];
    const unfinished = tasksOf(db, user, now).filter(isUnfinished);
    const places = opened.flatMap(({ id, name, parentId, openUntil }) => {
      if (parentId !== null) return unfinished.some(({ session_id }) => session_id === id) ? [`"${name}"`] : [];
      return [`"${name}" for ${count(Math.ceil((openUntil - now) / MINUTE), "more minute")}`];
    });
    const revoke = (): void => {
      for (const { id } of opened) sessions.closeNetwork(id);
    };
    return places.length > 0 ? [{ name: "internet", text: `all of it is open to ${places.join(", ")}`, revoke }] : [];
  }

  #besidesGrants(user: User): Allowance[] {
    return [...this.#openings(user), ...this.features.flatMap((feature) => feature.allowances?.(user) ?? [])];
  }

  describe(user: User): string | undefined {
    const grants = this.app.store.users.grants(user);
    const lines = this.#besidesGrants(user).map(({ name, text }) => `${name}: ${text}`);
    if (grants.length > 0) lines.unshift(`Always allowed: ${grants.join(", ")}`);
    return lines.length > 0 ? [...lines, "/approvals revoke NAME takes one back."].join("\n") : undefined;
  }

  /** A site may be named by its host alone. False if nothing has this name. */
  revoke(user: User, name: string): boolean {
    const { db, users } = this.app.store;
    return db.transaction(() => {
      const allowance = this.#besidesGrants(user).find((candidate) => candidate.name === name);
      allowance?.revoke();
      const names = [name, siteGrant(trySite(name.replace(/^site:/, "")) ?? name)];
      return allowance !== undefined || names.some((grant) => users.revokeGrant(user, grant));
    });
  }
}
