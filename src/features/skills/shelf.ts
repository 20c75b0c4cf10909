// All the skills that a user has, the owner's and their own, and the folder in which their sandbox sees them.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import type { User } from "../../store/users.ts";
import type { App } from "../app.ts";
import { Library } from "./library.ts";
import { OwnerFiles, type OwnerSkill, type Scan } from "./owner.ts";
import type { Skill } from "./skill.ts";

export type Needs = Pick<App, "config" | "store" | "clock" | "log">;

export async function withFiles(skill: OwnerSkill): Promise<Skill & { warnings: string[] }> {
  return (await import("./owner-tree.ts")).openOwnerSkill(skill);
}

export class Shelf {
  readonly owner: OwnerFiles;
  readonly library: Library;
  readonly #warned = new Set<string>();
  /** One update of a folder at a time. */
  #updating: Promise<unknown> = Promise.resolve();

  constructor(private readonly needs: Needs) {
    this.owner = new OwnerFiles(needs.config);
    this.library = new Library(needs.store.db, needs.clock);
  }

  /** Reads the owner's files again, and logs each problem once. */
  scan(): Scan {
    const scan = this.owner.scan();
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
    return this.owner.latest.skills.some((skill) => skill.name === name);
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
      const owners = await Promise.all(this.scan().skills.map(withFiles));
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

  /** Call it where a user's skills change. */
  changed(user: User): void {
    this.needs.store.db.afterCommit(() => void this.refresh(user));
  }

  async deleteFolder(user: User): Promise<void> {
    await this.#updating;
    rmSync(this.#pathOf(user), { recursive: true, force: true });
  }

  async settled(): Promise<void> {
    await this.#updating;
  }
}
