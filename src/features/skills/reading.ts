// A skill, or one of its files, as the model reads it.
import * as v from "valibot";
import { paginate } from "../../base/documents/pages.ts";
import { invalid, notFound } from "../../base/errors.ts";
import { whole } from "../../base/fields.ts";
import { fitImage } from "../../base/image.ts";
import { excerpt } from "../../base/text.ts";
import type { FileData } from "../../store/blobs.ts";
import { asText, isManifest, type Skill, type SkillFile } from "./skill.ts";

export const MAX_RESULT_BYTES = 64 * 1024;
/** Room for the lines around a page. */
const FRAME_BYTES = 512;
const MAX_LIST_BYTES = 3 * 1024;

/** How Claude Code, Hermes and OpenClaw write a skill's own folder. */
const OWN_FOLDER = /\$\{(?:CLAUDE|HERMES)_SKILL_DIR\}|\$?\{baseDir\}/g;

export const Passage = v.strictObject({
  name: v.string(),
  file: v.nullish(v.string()),
  page: v.nullish(whole(1, 1000), 1),
});
export type Passage = v.InferOutput<typeof Passage>;

function pageOf(text: string, number: number, footer = ""): string {
  const pages = paginate(text, MAX_RESULT_BYTES - FRAME_BYTES - Buffer.byteLength(footer));
  const page = pages[number - 1];
  if (page === undefined) throw invalid(`its last page is ${pages.length}`);
  const next = number < pages.length ? ` Ask for page ${number + 1} to go on.` : "";
  return [page, pages.length > 1 && `[Page ${number} of ${pages.length}.${next}]`, footer].filter(Boolean).join("\n\n");
}

function footerOf(files: readonly SkillFile[], mount: string | undefined): string {
  if (files.length === 0) return "";
  const paths = files.map(({ path }) => path).join(", ");
  const more = Buffer.byteLength(paths) > MAX_LIST_BYTES ? " Give a folder as file to list it." : "";
  const where = mount ? `, read-only in the sandbox under ${mount}/` : "";
  return `[Its files${where}: ${excerpt(paths, MAX_LIST_BYTES)}]${more}`;
}

export interface Reading {
  text: string;
  images?: FileData[];
}

async function readFile({ path, size, read }: SkillFile, page: number, mount: string | undefined): Promise<Reading> {
  const bytes = await read();
  const text = asText(bytes);
  if (text !== undefined) return { text: pageOf(text, page) };
  const image = await fitImage(bytes);
  return {
    text: `${path} is ${image ? "an image" : "not text"} (${size} bytes).${mount ? ` In the sandbox: ${mount}/${path}` : ""}`,
    images: image && [{ name: "a skill's image", ...image }],
  };
}

/** `mount` is the skill's folder in the sandbox, if it has one. */
export async function readPassage(skill: Skill, { file, page }: Passage, mount: string | undefined): Promise<Reading> {
  const path = (file ?? "").replace(`/skills/${skill.name}/`, "").replace(/^\.\/|^\.$|\/$/g, "");
  if (!file || isManifest(path)) {
    const body = skill.body.replace(OWN_FOLDER, mount ?? ".");
    return { text: pageOf(body || skill.description, page, footerOf(skill.files, mount)) };
  }
  const found = skill.files.find((candidate) => candidate.path === path);
  if (found) return readFile(found, page, mount);
  const inside = skill.files.filter((candidate) => path === "" || candidate.path.startsWith(`${path}/`));
  if (inside.length === 0) throw notFound(`${skill.name} has no file ${path}; give "." as file to list them`);
  return { text: pageOf(inside.map((listed) => `${listed.path} (${listed.size} bytes)`).join("\n"), page) };
}
