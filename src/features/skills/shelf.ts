// All the skills that a user has, the owner's and their own, and the folder in which their sandbox sees them.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import type { Secrets } from "../../sandbox/secrets/index.ts";
import type { Tx } from "../../store/db.ts";
import type { User } from "../../store/users.ts";
import type { App } from "../app.ts";
import { Library } from "./library.ts";
import { type Scan, scanOwnerFiles } from "./owner.ts";
import { openOwnerSkill } from "./owner-tree.ts";

export type Needs = Pick<App, "config" | "store" | "clock" | "log"> & { secrets: Pick<Secrets, "valueFor"> };

export class Shelf {
  readonly library: Library;
  readonly #warned = new Set<string>();
  #latest: Scan | undefined;
  /** The last update of any user's folder. Each waits for the one before it. */
  #updating: Promise<unknown> = Promise.resolve();

  constructor(private readonly needs: Needs) {
    this.library = new Library(needs.store.db, needs.clock);
  }

  /** The owner's skills as of the last scan. */
  get ownerSkills(): Scan["skills"] {
    return (this.#latest ??= scanOwnerFiles(this.needs.config)).skills;
  }

  /** Reads the owner's files again, and logs each problem once. */
  scan(): Scan {
    const scan = scanOwnerFiles(this.needs.config);
    this.#latest = scan;
    const problems = [
      ...scan.leftOut.map(({ name, reason }) => `${name} is left out: ${reason}`),
      ...scan.skills.flatMap(({ name, warnings }) => warnings.map((warning) => `skill ${name}: ${warning}`)),
    ];
    for (const problem of problems) {
      if (!this.#warned.has(problem)) this.needs.log.warn(problem);
      this.#warned.add(problem);
    }
    return scan;
  }

  isOwners(name: string): boolean {
    return this.ownerSkills.some((skill) => skill.name === name);
  }

  mountOf(name: string): string | undefined {
    return this.needs.config.ATHENA_SANDBOX === "off" ? undefined : `/skills/${name}`;
  }

  #pathOf(user: User): string {
    return join(this.needs.config.home, "skill-folders", String(user.id));
  }

  /** Brings the user's folder up to date, and gives its path. */
  async folder(user: User): Promise<string> {
    const update = this.#updating.then(async () => {
      const { mirror } = await import("./folder.ts");
      const owners = await Promise.all(this.scan().skills.map(openOwnerSkill));
      const own = this.library.names(user).filter((name) => !this.isOwners(name));
      await mirror(this.#pathOf(user), [...owners, ...own.map((name) => this.library.open(user, name))], (error) =>
        this.needs.log.warn(`a skill could not be copied for the sandbox: ${messageOf(error)}`),
      );
    });
    this.#updating = update.catch(() => undefined);
    await update;
    return this.#pathOf(user);
  }

  /** Updates the folder if a sandbox has ever asked for it. Never rejects. */
  async refresh(user: User): Promise<void> {
    if (!existsSync(this.#pathOf(user))) return;
    await this.folder(user).catch((error: unknown) =>
      this.needs.log.warn(`the sandbox's skills could not be updated: ${messageOf(error)}`),
    );
  }

  /** Saves a draft as one of the user's skills. Their folder follows once that is committed. */
  publish(tx: Tx, user: User, draftId: number): object {
    tx.afterCommit(() => void this.refresh(user));
    return { saved: true, ...this.library.publish(tx, user, draftId) };
  }

  remove(tx: Tx, user: User, name: string): boolean {
    tx.afterCommit(() => void this.refresh(user));
    return this.library.remove(tx, user, name);
  }

  async deleteFolder(user: User): Promise<void> {
    await this.#updating;
    rmSync(this.#pathOf(user), { recursive: true, force: true });
  }

  async settled(): Promise<void> {
    await this.#updating;
  }
}
