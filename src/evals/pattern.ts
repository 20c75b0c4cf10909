import * as v from "valibot";
import { messageOf } from "../base/errors.ts";

/** Spellings of Rust's `regex` crate, in which cases are written, that JavaScript would refuse or misread. */
const SPELLINGS: Record<string, string> = { "\\A": "(?<![^])", "\\z": "(?![^])", "(?P<": "(?<" };

export function compilePattern(written: string): RegExp {
  const [prefix = "", flags = ""] = /^\(\?([ims]+)\)/.exec(written) ?? [];
  if (/\[:\^?[a-z]+:\]\]/.test(written)) throw new Error("write a class such as [[:digit:]] as [0-9]");
  const source = written.slice(prefix.length).replace(/\\.|\(\?P</gs, (piece) => SPELLINGS[piece] ?? piece);
  // Unicode mode refuses harmless escapes such as `\-`, so it is on only where it is needed.
  return new RegExp(source, /\\p\{/i.test(source) ? `${flags}u` : flags);
}

/** A pattern that matches this text and nothing else. */
export function exactly(text: string): string {
  return `^${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}

export const Pattern = v.pipe(
  v.string(),
  v.rawTransform(({ dataset, addIssue, NEVER }) => {
    try {
      return compilePattern(dataset.value);
    } catch (error) {
      addIssue({ message: messageOf(error) });
      return NEVER;
    }
  }),
);
