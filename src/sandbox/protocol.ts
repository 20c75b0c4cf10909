// What any process may ask of the one that holds a sandbox. It travels as JSON, with bytes in base64.

import * as v from "valibot";
import { MIB } from "./sandbox.ts";
import { Scope } from "./scope.ts";

export const USE = "sandbox-use";
export const CANCEL = "sandbox-cancel";
export const STOP = "sandbox-stop";

/** Files move in parts, since the largest would overflow the backlog of a link between two processes. */
export const PART_BYTES = MIB;

const limits = { timeoutMs: v.number(), maxBytes: v.number() };

const Operation = v.variant("type", [
  v.object({ type: v.picklist(["bash", "python"]), code: v.string(), ...limits }),
  v.object({ type: v.literal("program"), argv: v.array(v.string()), stdin: v.optional(v.string()), ...limits }),
  v.object({ type: v.literal("read"), path: v.string(), offset: v.number(), maxBytes: v.number() }),
  v.object({ type: v.literal("write"), path: v.string(), base64: v.string(), append: v.boolean() }),
]);
export type Operation = v.InferOutput<typeof Operation>;
export type Command = Extract<Operation, { timeoutMs: number }>;

export const Use = v.object({
  id: v.string(),
  /** Names the sandbox. Any key but the session's id names a clean one, with no workspace and no taint. */
  key: v.string(),
  sessionId: v.string(),
  /** What the tool call was given when it began. It keeps that, though what it downloads taints. */
  scope: Scope,
  operation: Operation,
});
export type Use = v.InferOutput<typeof Use>;

export const Reply = v.object({
  /** A command's output, or a file's part in base64. */
  text: v.string(),
  /** Absent if the command ran out of time. */
  exitCode: v.optional(v.number()),
  size: v.optional(v.number()),
  /** What the model must know besides. */
  notes: v.array(v.string()),
  /** The sites that have been refused since the last command, if any, because they are not open. */
  refused: v.optional(v.array(v.string())),
});
export type Reply = v.InferOutput<typeof Reply>;

export const Stop = v.object({ key: v.string(), reason: v.optional(v.string()) });
