// The owner's instructions and skills, as they are on disk right now.
import { accessSync, constants, existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { invalid, messageOf, systemCode } from "../../base/errors.ts";
import type { Config } from "../../config.ts";
import { type Manifest, parseManifest } from "./manifest.ts";
import { type SandboxSettings, unmet } from "./requirements.ts";
import { isPlainPath, MANIFEST, MAX_MANIFEST_BYTES, writtenText } from "./skill.ts";

const MAX_INSTRUCTIONS_BYTES = 16 * 1024;
const MAX_LISTING_BYTES = 16 * 1024;
const MAX_FOLDERS = 1024;
/** How far down a skill may be, counting its own folder. */
const MAX_DEPTH = 4;

export interface OwnerSkill extends Manifest {
  /** Real paths: its own folder, and the folder of all skills. */
  folder: string;
  root: string;
  /** What it needs and will not find. These are among its warnings too. */
  unmet: string[];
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

function manifestIn(folder: string): string | undefined {
  return [MANIFEST, MANIFEST.toLowerCase()].map((file) => join(folder, file)).find(existsSync);
}

/** Each skill's path under the root, however it is filed. A top folder that holds none is listed too, to be reported. */
function skillFolders(root: string): string[] {
  if (existsSync(join(root, MANIFEST))) throw invalid("it is one skill's folder; name the folder above it");
  let seen = 0;
  const within = (parent: string, depth: number): string[] =>
    readdirSync(join(root, parent), { withFileTypes: true })
      .filter((entry) => !entry.isFile() && !/^\.|^node_modules$/.test(entry.name))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((entry) => {
        if (++seen > MAX_FOLDERS) throw invalid(`it holds over ${MAX_FOLDERS} folders`);
        const path = join(parent, entry.name);
        if (manifestIn(join(root, path))) return [path];
        const below =
          entry.isDirectory() && depth < MAX_DEPTH && isReadable(join(root, path)) ? within(path, depth + 1) : [];
        // Hermes describes each of its categories, even an empty one.
        const isCategory = below.length > 0 || existsSync(join(root, path, "DESCRIPTION.md"));
        return isCategory || depth > 1 ? below : [path];
      });
  return within("", 1);
}

function isReadable(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

function addSkill(loaded: OwnerSkill[], skill: OwnerSkill): void {
  if (loaded.some(({ name }) => name === skill.name)) throw invalid(`an earlier skill is also named ${skill.name}`);
  if (Buffer.byteLength([...loaded, skill].map(listingLine).join("\n")) > MAX_LISTING_BYTES)
    throw invalid("the list of skills in the prompt would be over 16 KiB");
  loaded.push(skill);
}

function readSkill(root: string, name: string, settings: SandboxSettings): OwnerSkill {
  const written = manifestIn(join(root, name));
  if (!written) throw invalid(`it has no ${MANIFEST}`);
  const [folder, file] = [realPathWithin(root, join(root, name)), realPathWithin(root, written)];
  if (!folder || !file) throw invalid("it is a link that leads out of the skills folder");
  const manifest = parseManifest(readSmallFile(file, MANIFEST, MAX_MANIFEST_BYTES), basename(name));
  const lacking = unmet(manifest.requires, settings);
  return { ...manifest, folder, root, unmet: lacking, warnings: [...manifest.warnings, ...lacking] };
}

/** Whatever cannot be loaded is listed in `leftOut`, and does not stop the rest. */
export function scanOwnerFiles(config: Config): Scan {
  const scan: Scan = { instructions: "", skills: [], leftOut: [] };
  const attempt = (name: string, load: () => unknown): void => {
    try {
      load();
    } catch (error) {
      scan.leftOut.push({ name, reason: systemCode(error) === "ENOENT" ? "it does not exist" : messageOf(error) });
    }
  };
  const loadSkills = (root: string): void => {
    for (const name of skillFolders(root))
      attempt(`skill ${name}`, () => addSkill(scan.skills, readSkill(root, name, config)));
  };
  const loadInstructions = (path: string): void => {
    scan.instructions = writtenText(readSmallFile(path, "it", MAX_INSTRUCTIONS_BYTES), "it").trim();
  };
  /** What is missing is a fault only if a setting names it. */
  const load = (setting: "ATHENA_INSTRUCTIONS" | "ATHENA_SKILLS_DIR", from: (path: string) => void): void => {
    const path = config[setting];
    if (config.variables[setting] || existsSync(path)) attempt(`${setting} (${path})`, () => from(path));
  };
  load("ATHENA_INSTRUCTIONS", loadInstructions);
  load("ATHENA_SKILLS_DIR", (path) => loadSkills(realpathSync(path)));
  return scan;
}
