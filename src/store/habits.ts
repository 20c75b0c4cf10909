import * as v from "valibot";
import { type Clock, DAY } from "../base/clock.ts";
import type { Settings } from "./settings.ts";
import type { User } from "./users.ts";

const REMEMBERED_MS = 7 * DAY;
const MAX_TOOLS = 20;

const Uses = v.pipe(v.string(), v.parseJson(), v.array(v.object({ tool: v.string(), at: v.number() })));

function settingOf({ id }: User): string {
  return `habits of ${id}`;
}

/** Which tools each user has used in the last week, of those that have to be opened. */
export class Habits {
  constructor(
    private readonly settings: Settings,
    private readonly clock: Clock,
  ) {}

  #uses(user: User): v.InferOutput<typeof Uses> {
    const saved = this.settings.get(settingOf(user));
    return saved ? v.parse(Uses, saved).filter(({ at }) => at > this.clock.now() - REMEMBERED_MS) : [];
  }

  /** The latest first. */
  of(user: User): string[] {
    return this.#uses(user).map(({ tool }) => tool);
  }

  note(user: User, tool: string): void {
    const uses = [{ tool, at: this.clock.now() }, ...this.#uses(user).filter((use) => use.tool !== tool)];
    this.settings.set(settingOf(user), JSON.stringify(uses.slice(0, MAX_TOOLS)));
  }

  forget(user: User): void {
    this.settings.set(settingOf(user), undefined);
  }
}
