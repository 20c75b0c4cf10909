// The files of one of the owner's skills. They are listed only when it is used, so that a new session pays nothing for them.
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { type OwnerSkill, realPathWithin } from "./owner.ts";
import { isManifest, MAX_FILES, MAX_SKILL_BYTES, type Skill, type SkillFile, TOO_BIG } from "./skill.ts";

/** Every user can read a skill's files, and these are not meant for them. */
const PRIVATE = /^(\.git|\.env(\..*)?|\.DS_Store|__pycache__)$/;

export async function openOwnerSkill(skill: OwnerSkill): Promise<Skill & { warnings: string[] }> {
  const files: SkillFile[] = [];
  const stamps = [skill.description, skill.body];
  const warnings = [...skill.warnings];
  let bytes = 0;
  let folders = 0;
  // Counting folders also ends a loop of links.
  const isTooBig = (): boolean => files.length >= MAX_FILES || folders > MAX_FILES || bytes > MAX_SKILL_BYTES;

  const add = async (path: string, onDisk: string): Promise<void> => {
    const real = realPathWithin(skill.root, onDisk);
    if (!real) return void warnings.push(`${path} is left out: it leads out of the skills folder`);
    const stats = await stat(real);
    if (stats.isDirectory()) return walk(`${path}/`, real);
    if (!stats.isFile()) return;
    files.push({ path, size: stats.size, read: () => Bun.file(real).bytes() });
    stamps.push(`${path} ${stats.ino} ${stats.size} ${stats.ctimeMs}`);
    bytes += stats.size;
  };
  const walk = async (prefix: string, folder: string): Promise<void> => {
    folders++;
    for (const name of (await readdir(folder)).sort()) {
      const path = prefix + name;
      if (isTooBig()) return;
      if (PRIVATE.test(name) || isManifest(path)) continue;
      await add(path, join(folder, name)).catch((error: unknown) =>
        warnings.push(`${path} is left out: ${messageOf(error)}`),
      );
    }
  };

  await walk("", skill.folder);
  const version = Bun.SHA256.hash(stamps.join("\0"), "hex");
  if (!isTooBig()) return { ...skill, files, version, warnings };
  return { ...skill, files: [], version, warnings: [...skill.warnings, `only its SKILL.md is used: ${TOO_BIG}`] };
}
