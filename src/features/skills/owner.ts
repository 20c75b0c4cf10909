// The owner's instructions and skills, as they are on disk right now. A file is parsed again only when it has changed.
import { existsSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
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

export function stampOf({ ino, size, ctimeMs }: Stats): string {
  return `${ino} ${size} ${ctimeMs}`;
}

function reasonOf(error: unknown): string {
  return systemCode(error) === "ENOENT" ? "it does not exist" : messageOf(error);
}

function checkedFile(path: string, label: string, maxBytes: number): Stats {
  const stats = statSync(path);
  if (!stats.isFile()) throw invalid(`${label} is not a file`);
  if (stats.size > maxBytes) throw invalid(`${label} is over ${maxBytes / 1024} KiB`);
  return stats;
}

function readInstructions(path: string): string {
  checkedFile(path, "it", MAX_INSTRUCTIONS_BYTES);
  return writtenText(readFileSync(path), "it").trim();
}

function skillFolders(root: string): string[] {
  const names = readdirSync(root, { withFileTypes: true })
    .filter((entry) => !entry.isFile() && !entry.name.startsWith("."))
    .map(({ name }) => name);
  if (existsSync(join(root, MANIFEST))) throw invalid("it is one skill's folder; name the folder above it");
  if (names.length > MAX_FOLDERS) throw invalid(`it holds over ${MAX_FOLDERS} folders`);
  return names.sort();
}

function refuseIfNoRoom(skill: OwnerSkill, loaded: readonly OwnerSkill[]): void {
  if (loaded.some(({ name }) => name === skill.name)) throw invalid(`an earlier skill is also named ${skill.name}`);
  if (loaded.length >= MAX_SKILLS) throw invalid(`at most ${MAX_SKILLS} skills load`);
  if (Buffer.byteLength([...loaded, skill].map(listingLine).join("\n")) > MAX_LISTING_BYTES)
    throw invalid("the list of skills in the prompt would be over 16 KiB");
}

export class OwnerFiles {
  readonly #parsed = new Map<string, { stamp: string; manifest: Manifest }>();
  #latest: Scan | undefined;

  constructor(private readonly config: Pick<Config, "ATHENA_INSTRUCTIONS" | "ATHENA_SKILLS_DIR">) {}

  get latest(): Scan {
    return this.#latest ?? this.scan();
  }

  scan(): Scan {
    const { ATHENA_INSTRUCTIONS: instructions, ATHENA_SKILLS_DIR: directory } = this.config;
    const scan: Scan = { instructions: "", skills: [], leftOut: [] };
    const attempt = (name: string, load: () => unknown): void => {
      try {
        load();
      } catch (error) {
        scan.leftOut.push({ name, reason: reasonOf(error) });
      }
    };
    const loadSkills = (root: string): void => {
      for (const name of skillFolders(root)) {
        attempt(`skill ${name}`, () => {
          const skill = this.#load(root, name);
          refuseIfNoRoom(skill, scan.skills);
          scan.skills.push(skill);
        });
      }
    };
    if (instructions)
      attempt(`ATHENA_INSTRUCTIONS (${instructions})`, () => (scan.instructions = readInstructions(instructions)));
    if (directory) attempt(`ATHENA_SKILLS_DIR (${directory})`, () => loadSkills(realpathSync(directory)));
    this.#latest = scan;
    return scan;
  }

  #load(root: string, name: string): OwnerSkill {
    const written = [MANIFEST, MANIFEST.toLowerCase()].map((file) => join(root, name, file)).find(existsSync);
    if (!written) throw invalid(`it has no ${MANIFEST}`);
    const [folder, file] = [realPathWithin(root, join(root, name)), realPathWithin(root, written)];
    if (!folder || !file) throw invalid("it is a link that leads out of the skills folder");
    const stamp = stampOf(checkedFile(file, MANIFEST, MAX_MANIFEST_BYTES));
    const cached = this.#parsed.get(name);
    const manifest = cached?.stamp === stamp ? cached.manifest : parseManifest(readFileSync(file), name);
    this.#parsed.set(name, { stamp, manifest });
    return { ...manifest, folder, root };
  }
}
