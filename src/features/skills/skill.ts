// What every skill has in common, wherever it is kept.
import { invalid } from "../../base/errors.ts";

export const MAX_SKILLS = 64;
export const MAX_MANIFEST_BYTES = 256 * 1024;
export const MAX_FILES = 500;
export const MAX_SKILL_BYTES = 10 * 1024 * 1024;
export const TOO_BIG = `it has over ${MAX_FILES} files or 10 MiB`;

export const MANIFEST = "SKILL.md";

export function isManifest(path: string): boolean {
  return path === MANIFEST || path === MANIFEST.toLowerCase();
}

export interface SkillFile {
  /** Relative to the skill's folder. */
  path: string;
  size: number;
  read(): Promise<Uint8Array>;
}

export interface Skill {
  name: string;
  description: string;
  body: string;
  /** Without SKILL.md. */
  files: readonly SkillFile[];
  /** Changes whenever the files do. */
  version: string;
}

/** Whether a path stays inside the folder that it is joined to, and any file system takes it. */
export function isPlainPath(path: string): boolean {
  const isName = (part: string): boolean => !/^\.{0,2}$|[\\\p{Cc}]/u.test(part) && Buffer.byteLength(part) <= 255;
  return path.length <= 512 && path.split("/").every(isName);
}

/** Undefined for anything but UTF-8 text. */
export function asText(bytes: Uint8Array): string | undefined {
  try {
    return bytes.includes(0) ? undefined : new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** The text of a file that a person wrote, with Unix line ends. */
export function writtenText(bytes: Uint8Array, label: string): string {
  const text = asText(bytes);
  if (text === undefined) throw invalid(`${label} is not UTF-8 text; save it as UTF-8`);
  return text.replace(/\r\n?/g, "\n");
}
