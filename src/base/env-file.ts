// The platform's parsers skip junk lines and cut `a#b` short without a word, so this one is strict.
import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { invalid } from "./errors.ts";
import { moveDurably } from "./files.ts";

const ASSIGNMENT = /^(?:export\s+)?([A-Za-z_]\w*)\s*=(.*)$/;
const QUOTED = /^\s*(?:"([^"]*)"|'([^']*)')\s*(?:#.*)?$/;

function valueOf(raw: string): string {
  const quoted = QUOTED.exec(raw);
  if (quoted) return quoted[1] ?? quoted[2] ?? "";
  const value = raw.replace(/\s#.*$/, "").trim();
  if (/^["']/.test(value)) throw invalid("the quote is not closed, or text follows it");
  if (/^[“”‘’]/.test(value)) throw invalid('the value is in curly quotes; use straight ones (")');
  if (value.includes("#")) throw invalid("put a value that holds # in quotes, or a space before a comment");
  return value;
}

export interface Assignment {
  name: string;
  value: string;
  line: number;
}

/** Reads `NAME=value` lines, with nothing expanded. An error gives the line number and never the line, which may hold a secret. */
export function assignmentsIn(text: string, path: string): Assignment[] {
  const assignments: Assignment[] = [];
  for (const [index, untrimmed] of text.split(/\r\n?|\n/).entries()) {
    const line = untrimmed.trim();
    if (line === "" || line.startsWith("#")) continue;
    try {
      const [, name, raw] = ASSIGNMENT.exec(line) ?? [];
      if (name === undefined || raw === undefined) throw invalid("expected NAME=value");
      assignments.push({ name, value: valueOf(raw), line: index + 1 });
    } catch (error) {
      throw error instanceof Error ? invalid(`${path}, line ${index + 1}: ${error.message}`) : error;
    }
  }
  return assignments;
}

/** The last line for a name wins, unless it is blank. */
export function parseEnvFile(text: string, path: string): Record<string, string> {
  const values: Record<string, string> = {};
  for (const { name, value } of assignmentsIn(text, path))
    if (value !== "" || !Object.hasOwn(values, name)) values[name] = value;
  return values;
}

export function readSettings(path: string): Record<string, string> {
  return parseEnvFile(readFileSync(path, "utf8"), path);
}

/** The line that `parseEnvFile` reads back as this value. */
export function envLine(name: string, value: string): string {
  if (/^[\w@%+=:,./-]*$/.test(value)) return `${name}=${value}`;
  const quote = value.includes('"') ? "'" : '"';
  if (value.includes(quote) || /[\r\n\u2028\u2029]/.test(value)) {
    throw invalid(`${name} cannot be saved: it holds a line break or both kinds of quote`);
  }
  return `${name}=${quote}${value}${quote}`;
}

/** Sets values in a settings file, keeping its other lines. The file is replaced whole or not at all, and only its owner can read it. */
export function saveSettings(path: string, values: Readonly<Record<string, string>>): void {
  let lines = existsSync(path)
    ? readFileSync(path, "utf8")
        .trimEnd()
        .split(/\r\n?|\n/)
    : [];
  for (const [name, value] of Object.entries(values)) {
    const isOwn = (line: string): boolean => ASSIGNMENT.exec(line.trim())?.[1] === name;
    const index = lines.findLastIndex(isOwn);
    lines[index === -1 ? lines.length : index] = envLine(name, value);
    // An earlier line would keep an old key on the disk.
    lines = lines.filter((line, at) => at >= index || !isOwn(line));
  }
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const file = existsSync(path) ? realpathSync(path) : path;
  const partial = `${file}.${process.pid}.partial`;
  writeFileSync(partial, `${lines.join("\n")}\n`.trimStart(), { mode: 0o600, flag: "wx" });
  moveDurably(partial, file);
}
