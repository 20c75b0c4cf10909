// Nearly every chunk of a reply differs from the one before it only in its text, so only that needs parsing.
import { tryJson } from "../../base/parse.ts";

const TEXT_KEY = '"content":';

/** A chunk's JSON on either side of its text. */
export interface Frame {
  before: string;
  after: string;
}

/** There is none where it is unclear which part of the JSON is the text. */
export function frameAround(json: string, text: string): Frame | undefined {
  const key = json.indexOf(TEXT_KEY);
  const start = json.indexOf('"', key + TEXT_KEY.length);
  const literal = JSON.stringify(text);
  if (key === -1 || !json.startsWith(literal, start) || json.includes(TEXT_KEY, start)) return undefined;
  return { before: json.slice(0, start), after: json.slice(start + literal.length) };
}

/** The text of a chunk that fits the frame. */
export function textWithin({ before, after }: Frame, json: string): string | undefined {
  const inner = json.startsWith(before) && json.endsWith(after) && tryJson(json.slice(before.length, -after.length));
  return typeof inner === "string" ? inner : undefined;
}
