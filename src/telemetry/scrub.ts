import { redact } from "../base/text.ts";

/** Takes out of a text what may never leave the process. */
export type Scrub = (text: string) => string;

/** Longer than any hash or id, and shorter than any image worth the name. */
const MIN_BASE64 = 200;
const DATA_URL = /(?<=;base64,)[A-Za-z0-9+/=]+/g;
/** On one line, or wrapped as `base64` and mail do it, with line ends as they are or as JSON spells them. */
const BASE64 = /(?<!\\)(?:[A-Za-z0-9+/]{60,}(?:\r?\n|(?:\\r)?\\n)?)+[A-Za-z0-9+/]*={0,2}/g;
const URL_PASSWORD = /(?<=:\/\/[^\s/:@"]{0,200}:)[^\s/"]+(?=@)/g;

function omitted(run: string): string {
  return `[${run.length} characters of base64 omitted]`;
}

/** A secret is also found as JSON and URLs spell it. The longest goes first, since one may hold another. */
export function scrubber(secrets: readonly string[]): Scrub {
  const spellings = [
    ...new Set(secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)])),
  ].sort((a, b) => b.length - a.length);
  return (text) => {
    let rest = redact(text, spellings);
    if (rest.includes("@")) rest = rest.replace(URL_PASSWORD, "[secret]");
    if (rest.length >= MIN_BASE64) rest = rest.replace(BASE64, (run) => (run.length < MIN_BASE64 ? run : omitted(run)));
    return rest.includes(";base64,") ? rest.replace(DATA_URL, omitted) : rest;
  };
}
