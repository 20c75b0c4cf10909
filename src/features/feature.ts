import type { Hooks } from "../engine/hooks.ts";
import type { Toolset } from "../engine/tools/toolset.ts";
import type { User } from "../store/users.ts";
import type { Route } from "./route.ts";
import type { SlashCommand } from "./slash.ts";

/** A line of `athena doctor`. An optional part that is not set up is `off`, which is no failure. */
export type Finding = { name: string; detail: string } & (
  | { status: "ok" | "off"; fix?: string }
  | { status: "failed"; fix: string }
);

/** Something that the user has allowed, which `/approvals` lists and can take back by its name. */
export interface Allowance {
  name: string;
  text: string;
  revoke(): void;
}

/** What a feature gives its users to do by hand. The channels read this part. */
export interface Controls {
  commands?: readonly SlashCommand[];
  routes?: readonly Route[];
  allowances?(user: User): Allowance[];
  /** What the REPL warns this user of as it opens. */
  warning?(user: User): string | undefined;
  /** A user's data as JSON, for `athena export`. */
  export?(user: User): unknown;
}

/** What a feature needs of the process that it runs in. */
export interface Upkeep {
  /** Runs in each long-running process until the signal aborts. */
  background?(signal: AbortSignal): Promise<void>;
  check?(): Promise<Finding[]>;
  close?(): Promise<void>;
}

/** Each reader is given only its own part: the engine, for one, sees a `Toolset` and `Hooks`. */
export type Feature = Toolset & Hooks & Controls & Upkeep;
