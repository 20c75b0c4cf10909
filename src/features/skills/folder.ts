// Keeps a folder on disk equal to a set of skills. A sandbox has it mounted, so it is changed in place, a whole skill at a time.
import { mkdir, mkdtempDisposable, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { systemCode } from "../../base/errors.ts";
import { formatManifest } from "./manifest.ts";
import { isPlainPath, MANIFEST, type Skill } from "./skill.ts";

/** A file in each skill's folder that says which version of the skill is there. */
const VERSION = ".version";
/** Every file is executable, since any may be a script. */
const MODE = 0o755;

function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}

async function install(skill: Skill, target: string, scratch: string): Promise<void> {
  await using staging = await mkdtempDisposable(scratch);
  const built = join(staging.path, "skill");
  const write = async (path: string, content: string | Uint8Array): Promise<void> => {
    await mkdir(dirname(join(built, path)), { recursive: true });
    await writeFile(join(built, path), content, { mode: MODE });
  };
  try {
    await write(MANIFEST, formatManifest(skill));
    for (const { path, read } of skill.files)
      if (isPlainPath(path) && !path.startsWith(`${VERSION}/`)) await write(path, await read());
    await write(VERSION, skill.version);
    await remove(target);
    await rename(built, target);
  } catch (error) {
    // Another process has just put it there.
    if (systemCode(error) !== "ENOTEMPTY") throw error;
  }
}

/** A skill that cannot be written is reported, and holds up no other. */
export async function mirror(
  folder: string,
  skills: readonly Skill[],
  onFailure: (error: unknown) => void,
): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const name of await readdir(folder))
    if (!skills.some((skill) => skill.name === name)) await remove(join(folder, name));
  for (const skill of skills.filter(({ name }) => isPlainPath(name))) {
    const target = join(folder, skill.name);
    const present = await readFile(join(target, VERSION), "utf8").catch(() => undefined);
    if (present !== skill.version) await install(skill, target, `${folder}.new-`).catch(onFailure);
  }
}
