// The owner's instructions and skills, as they are on disk right now.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { invalid, messageOf, systemCode } from "../../base/errors.ts";
import type { Config } from "../../config.ts";
import { type Manifest, parseManifest } from "./manifest.ts";
import { isPlainPath, MANIFEST, MAX_MANIFEST_BYTES, MAX_SKILLS, writtenText } from "./skill.ts";

const MAX_INSTRUCTIONS_BYTES = 16 * 1024;
const MAX_LISTING_BYTES = 16 * 1024;
const MAX_FOLDERS = 256;

export interface OwnerSkill extends Manifest {
  /** Real paths: its own folder, and the folder of all skills. */
  folder: string;
  root: string;
}

export interface Scan {
  instructions: string;
  skills: OwnerSkill[];
  leftOut: Array<{ name: string; reason: string }>;
}

export function listingLine({ name, description, onlyOnRequest }: Manifest): string {
  return `- ${name}: ${onlyOnRequest ? "(only when the user asks for it by name) " : ""}${description}`;
}

/** Where a path really leads, unless that is outside `root`. */
export function realPathWithin(root: string, path: string): string | undefined {
  const real = realpathSync(path);
  return isPlainPath(relative(root, real)) ? real : undefined;
}

function readSmallFile(path: string, label: string, maxBytes: number): Uint8Array {
  const stats = statSync(path);
  if (!stats.isFile()) throw invalid(`${label} is not a file`);
  if (stats.size > maxBytes) throw invalid(`${label} is over ${maxBytes / 1024} KiB`);
  return readFileSync(path);
}

function skillFolders(root: string): string[] {
  const names = readdirSync(root, { withFileTypes: true })
    .filter((entry) => !entry.isFile() && !entry.name.startsWith("."))
    .map(({ name }) => name);
  if (existsSync(join(root, MANIFEST))) throw invalid("it is one skill's folder; name the folder above it");
  if (names.length > MAX_FOLDERS) throw invalid(`it holds over ${MAX_FOLDERS} folders`);
  return names.sort();
}

function addSkill(loaded: OwnerSkill[], skill: OwnerSkill): void {
  if (loaded.some(({ name }) => name === skill.name)) throw invalid(`an earlier skill is also named ${skill.name}`);
  if (loaded.length >= MAX_SKILLS) throw invalid(`at most ${MAX_SKILLS} skills load`);
  if (Buffer.byteLength([...loaded, skill].map(listingLine).join("\n")) > MAX_LISTING_BYTES)
    throw invalid("the list of skills in the prompt would be over 16 KiB");
  loaded.push(skill);
}

function readSkill(root: string, name: string): OwnerSkill {
  const written = [MANIFEST, MANIFEST.toLowerCase()].map((file) => join(root, name, file)).find(existsSync);
  if (!written) throw invalid(`it has no ${MANIFEST}`);
  const [folder, file] = [realPathWithin(root, join(root, name)), realPathWithin(root, written)];
  if (!folder || !file) throw invalid("it is a link that leads out of the skills folder");
  return { ...parseManifest(readSmallFile(file, MANIFEST, MAX_MANIFEST_BYTES), name), folder, root };
}

/** Whatever cannot be loaded is listed in `leftOut`, and does not stop the rest. */
export function scanOwnerFiles(config: Pick<Config, "ATHENA_INSTRUCTIONS" | "ATHENA_SKILLS_DIR">): Scan {
  const { ATHENA_INSTRUCTIONS: instructions, ATHENA_SKILLS_DIR: directory } = config;
  const scan: Scan = { instructions: "", skills: [], leftOut: [] };
  const attempt = (name: string, load: () => unknown): void => {
    try {
      load();
    } catch (error) {
      scan.leftOut.push({ name, reason: systemCode(error) === "ENOENT" ? "it does not exist" : messageOf(error) });
    }
  };
  const loadSkills = (root: string): void => {
    for (const name of skillFolders(root)) attempt(`skill ${name}`, () => addSkill(scan.skills, readSkill(root, name)));
  };
  const loadInstructions = (path: string): void => {
    scan.instructions = writtenText(readSmallFile(path, "it", MAX_INSTRUCTIONS_BYTES), "it").trim();
  };
  if (instructions) attempt(`ATHENA_INSTRUCTIONS (${instructions})`, () => loadInstructions(instructions));
  if (directory) attempt(`ATHENA_SKILLS_DIR (${directory})`, () => loadSkills(realpathSync(directory)));
  return scan;
}
