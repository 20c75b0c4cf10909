import type { Session } from "../../store/sessions.ts";
import type { User } from "../../store/users.ts";
import type { Gist } from "./cues.ts";
import type { Tool } from "./tool.ts";

/** What a feature offers the model. */
export interface Toolset {
  name: string;
  /** The one line that stands for its tools until they are opened. */
  summary: string;
  readonly tools: readonly Tool[];
  /** Whether a message is about it, so that it opens before the first call. A list opens those tools, as many as fit. */
  cue?(gist: Gist, user: User): boolean | readonly Tool[];
  /** Text for the system prompt. Asked for once per session and process, so that the prefix holds still. */
  prompt?(user: User, session: Session): string;
  /** Another program's notes on its tools, which the model gets as they open. */
  guide?: string;
  /** Resolves once `tools` is up to date, for tools that come from another program. */
  ready?(): Promise<void>;
  /** Further features that differ by user or change over time. */
  parts?(user: User): readonly Toolset[];
  /** Withholds its tools and prompt from some users. */
  allows?(user: User): boolean;
}
