// A tool is declared once: its schema gives what the model is shown, the check, and the type of its arguments.

import { toJsonSchema } from "@valibot/to-json-schema";
import type * as v from "valibot";
import { parse } from "../../base/parse.ts";
import type { ToolSpec } from "../../model/provider.ts";
import type { Consent } from "../../store/approvals.ts";
import type { FileData } from "../../store/blobs.ts";
import type { Tx } from "../../store/db.ts";
import type { Button } from "../../store/entries.ts";
import type { Session } from "../../store/sessions.ts";
import type { User } from "../../store/users.ts";
import type { Cue } from "./cues.ts";

/** Everything that a call knows about who it acts for. It comes from the run, never from arguments. */
export interface ToolContext {
  user: User;
  /** As it stands when the call starts. */
  session: Session;
  runId: string;
  /** The session has read someone else's text, and the operator has left that guard on. */
  tainted: boolean;
  /** The session may reach any site: it is clean and not a task held to its own sites, or the user opened the way. */
  online: boolean;
  /** Present when the user approved this call, or the host made it; holds the consent's payload. */
  approved: { payload?: unknown } | undefined;
  /** Aborts on stop and on timeout. */
  signal: AbortSignal;
  /** Makes a span the child of this call's. */
  traceparent: string | undefined;
  /** Tells the user something in the host's voice. The model does not see it. */
  notify(text: string, buttons?: Button[]): void;
  /** For an `external` tool, which must await it. */
  sendFile(file: FileData, options?: { caption?: string; photo?: boolean }): Promise<void>;
  /** A passing line about work in progress. It is not stored. */
  progress(text: string): void;
}

/** A `store` tool runs in the transaction that saves its result. */
export interface StoreContext extends ToolContext {
  tx: Tx;
}

/** A result that is more than text. */
export class ToolResult {
  constructor(
    readonly text: string,
    readonly options: {
      /** Names where someone else's text came from: the result is fenced. */
      untrusted?: string;
      /** Whether reading it taints the session. By default untrusted text does. */
      taints?: boolean;
      images?: FileData[];
      failed?: boolean;
      /** The call was cut off and may have taken effect. */
      unknown?: boolean;
    } = {},
  ) {}
}

/** Text, a `ToolResult`, or any other object, which is sent as JSON. To refuse, throw an `AthenaError`: the model gets its message. */
export type ToolValue = string | object;

type Eventually<T> = T | Promise<T>;

type Work<Args> =
  /** Commits together with its result, so it happens exactly once. It must be synchronous. */
  | { effect: "store"; run(args: Args, context: StoreContext): ToolValue & { then?: never } }
  /** `read` may run again, and beside others. `external` is never repeated. */
  | { effect: "read" | "external"; run(args: Args, context: ToolContext): Eventually<ToolValue> };

interface Traits {
  name: string;
  description: string;
  /** `always` is in every request, `opened` (the default) once its feature is open, and `never` is for the host's own calls. */
  offer?: "always" | "opened" | "never";
  /** For one of the owner's own tools: it is offered from the first message that has this cue, and not before. */
  cue?: Cue;
  /** Withheld from tasks. */
  chatOnly?: boolean;
  /** 30 s unless given. */
  timeoutMs?: number;
  /** 16 KiB unless given. */
  maxResultBytes?: number;
  /** What the model is shown in place of the schema, for a tool that another program defined. */
  foreignSchema?: object;
}

type Definition<Args> = Traits &
  Work<Args> & {
    schema: v.GenericSchema<unknown, Args>;
    /** Returns what to ask the user, or nothing if this call needs no consent. */
    consent?(args: Args, context: ToolContext): Eventually<Consent | undefined>;
  };

/** A call whose arguments have passed the schema. */
export interface BoundCall {
  consent(context: ToolContext): Eventually<Consent | undefined>;
  run(context: ToolContext, tx?: Tx): Eventually<ToolValue>;
}

export interface Tool extends Traits {
  effect: "read" | "store" | "external";
  /** What the model is shown. It is the same object each time. */
  spec(): ToolSpec;
  bind(args: unknown): BoundCall;
}

/** llama.cpp turns a schema into a grammar, and refuses the grammar over a bound in the thousands. */
const LARGEST_SHOWN_BOUND = 1024;

function withoutLargeBounds(key: string, node: unknown): unknown {
  const isLarge = (key === "maxLength" || key === "maxItems") && typeof node === "number" && node > LARGEST_SHOWN_BOUND;
  return isLarge ? undefined : node;
}

/** Drops what only costs tokens or upsets some providers, such as the note that an optional argument may be null. */
function withoutNoise(key: string, node: unknown): unknown {
  if (key === "$schema" || (key === "additionalProperties" && node === false)) return undefined;
  if (key === "default" && node === null) return undefined;
  if (key === "required" && Array.isArray(node) && node.length === 0) return undefined;
  if (typeof node !== "object" || node === null || !("anyOf" in node) || !Array.isArray(node.anyOf))
    return withoutLargeBounds(key, node);
  const { anyOf, ...rest } = node;
  const [only, other]: unknown[] = anyOf;
  return anyOf.length === 2 && typeof only === "object" && Bun.deepEquals(other, { type: "null" })
    ? { ...only, ...rest }
    : node;
}

export function defineTool<Args>(definition: Definition<Args>): Tool {
  const { schema, name, description, foreignSchema } = definition;
  let spec: ToolSpec | undefined;
  const shownSchema = (): string =>
    foreignSchema
      ? JSON.stringify(foreignSchema, withoutLargeBounds)
      : JSON.stringify(toJsonSchema(schema, { errorMode: "ignore" }), withoutNoise);
  return {
    ...definition,
    spec: () => (spec ??= { name, description, parameters: JSON.parse(shownSchema()) }),
    bind(given) {
      const args = parse(schema, given);
      return {
        consent: (context) => definition.consent?.(args, context),
        run(context, tx) {
          if (definition.effect !== "store") return definition.run(args, context);
          if (!tx) throw new Error(`${name} must run in a transaction`);
          return definition.run(args, { ...context, tx });
        },
      };
    },
  };
}
