// SKILL.md as people write it. Its front matter is often not valid YAML (an unquoted colon, `argument-hint: [a] [b]`),
// so each field is read by itself, and an unquoted value is taken word for word.
import { invalid } from "../../base/errors.ts";
import { isRecord } from "../../base/parse.ts";
import { excerpt, head } from "../../base/text.ts";
import { type Requirements, requirementsOf } from "./requirements.ts";
import { MANIFEST, type Skill, writtenText } from "./skill.ts";

/** Hindi and Thai write vowels as marks, and Japanese lengthens them with a modifier letter. */
const WORD = /[\p{Ll}\p{Lo}\p{Nd}][\p{Ll}\p{Lo}\p{Nd}\p{Lm}\p{M}]*/gu;
/** The rules of the Agent Skills format. Breaking them costs a warning. */
export const VALID_NAME = new RegExp(`^(?=.{1,64}$)${WORD.source}(-${WORD.source})*$`, "u");
export const ADVISED_DESCRIPTION_LENGTH = 1024;
const MAX_DESCRIPTION_BYTES = 4096;

export interface Manifest extends Pick<Skill, "name" | "description" | "body"> {
  /** Claude Code's `disable-model-invocation`. */
  onlyOnRequest: boolean;
  requires: Requirements;
  warnings: string[];
}

/** Each top-level key, with its value's lines as written. */
function fieldsOf(lines: readonly string[]): Map<string, string[]> {
  const fields = new Map<string, string[]>();
  const margin = Math.max(0, lines.find((line) => /^\s*[^\s#]/.test(line))?.search(/\S/) ?? 0);
  let value: string[] = [];
  for (const line of lines.map((written) => written.slice(Math.min(margin, written.search(/\S|$/))))) {
    const [, key, rest = ""] = /^["']?([\w-]+)["']? *:(?!\/\/)(.*)$/s.exec(line) ?? [];
    if (key === undefined) {
      if (!line.startsWith("#")) value.push(line);
      continue;
    }
    const name = key.toLowerCase();
    if (fields.has(name) && /^(name|description)$/.test(name)) throw invalid(`${MANIFEST} has two ${name} fields`);
    value = [rest];
    fields.set(name, value);
  }
  return fields;
}

/** Undefined if it is not YAML. */
function yaml(written: string): unknown {
  try {
    const parsed = Bun.YAML.parse(`value: ${written}`);
    return isRecord(parsed) ? parsed.value : undefined;
  } catch {
    return undefined;
  }
}

/** On one line. */
function valueOf(lines: readonly string[] = []): string {
  const written = lines.join("\n").trim();
  const parsed = /^["'|>]/.test(written) ? yaml(written) : written;
  const value = typeof parsed === "string" ? parsed : written.replace(/^[|>][+-]?\s/, "");
  return value.replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** For fields in which ` #` can only start a comment. */
function wordOf(lines: readonly string[] | undefined): string {
  return valueOf(lines?.map((line) => line.replace(/\s#.*/, "")));
}

function slug(text: string): string {
  const words = text.normalize("NFKC").toLowerCase().match(WORD) ?? [];
  return head(words.join("-").slice(0, 64), 192).replace(/[-\ufffd]+$/, "");
}

/** `folder` names a skill that does not name itself. Errors quote nothing from the file. */
export function parseManifest(bytes: Uint8Array, folder: string): Manifest {
  const text = writtenText(bytes, MANIFEST).trimStart();
  if (!/^---[ \t]*\n/.test(text)) throw invalid(`${MANIFEST} does not start with front matter between two --- lines`);
  const [frontMatter, inside = ""] = /^---(.*?)\n---[ \t]*(?:\n|$)/s.exec(text) ?? [];
  if (frontMatter === undefined) throw invalid(`the front matter of ${MANIFEST} has no closing --- line`);
  const fields = fieldsOf(inside.split("\n"));

  const declared = wordOf(fields.get("name"));
  const name = slug(declared) || slug(folder);
  const description = valueOf(fields.get("description"));
  if (!name) throw invalid(`${MANIFEST} has no name`);
  if (!description) throw invalid(`${MANIFEST} has no description`);
  const warnings = [
    declared !== name && `its name should be lower-case letters, digits and hyphens, so it goes by ${name}`,
    declared === name && name !== folder && `its name, ${name}, differs from its folder's`,
    description.length > ADVISED_DESCRIPTION_LENGTH && "its description is over 1,024 characters",
    Buffer.byteLength(description) > MAX_DESCRIPTION_BYTES && "only the first 4 KiB of its description are used",
  ];
  return {
    name,
    description: excerpt(description, MAX_DESCRIPTION_BYTES),
    body: text.slice(frontMatter.length).trim(),
    onlyOnRequest: /^(true|yes)$/i.test(wordOf(fields.get("disable-model-invocation"))),
    // Indented, JSON that closes at the margin is YAML too.
    requires: requirementsOf((key) => fields.has(key) && yaml(fields.get(key)?.join("\n ") ?? "")),
    warnings: warnings.filter((warning) => warning !== false),
  };
}

export function formatManifest({ name, description, body }: Pick<Skill, "name" | "description" | "body">): string {
  return `---\nname: ${name}\ndescription: ${JSON.stringify(description)}\n---\n\n${body}\n`;
}
