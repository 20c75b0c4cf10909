import * as v from "valibot";
import { invalid } from "./errors.ts";
import { excerpt } from "./text.ts";

const ISSUES_SHOWN = 5;

function describe(issue: v.BaseIssue<unknown>): string {
  const path = v.getDotPath(issue);
  if (path === null) return excerpt(issue.message, 200);
  if (issue.expected === "never") return `${path} is not a known field`;
  if (issue.path?.at(-1)?.value === undefined) return `${path} is required`;
  return `${path}: ${excerpt(issue.message, 200)}`;
}

/** Checks a value on its way in. The error names each field at fault. */
export function parse<Schema extends v.GenericSchema>(schema: Schema, value: unknown): v.InferOutput<Schema> {
  const result = v.safeParse(schema, value, { abortPipeEarly: true });
  if (result.success) return result.output;
  throw invalid(result.issues.slice(0, ISSUES_SHOWN).map(describe).join("; "));
}

/** The value that a JSON text holds, or undefined if it is not JSON. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
