// What the user is shown before a skill is saved.
import { count, head } from "../../base/text.ts";
import type { Download } from "./github.ts";
import type { NewSkill } from "./library.ts";

const FILES_SHOWN = 20;
const EXCERPT_BYTES = 1000;
const REPLACES = " It replaces your skill of that name.";

export function creationCard({ name, description, body }: NewSkill, replaces: boolean): string {
  return `Save the skill ${name}.${replaces ? REPLACES : ""}\n\nDescription: ${description}\n\n${body}`.trim();
}

export function installationCard(skill: Download, replaces: boolean): string {
  const { name, description, body, source, files, warnings } = skill;
  const listed = [...files].slice(0, FILES_SHOWN).map(([path, { length }]) => `${path} (${length} bytes)`);
  const unlisted = files.size > FILES_SHOWN ? `, and ${files.size - FILES_SHOWN} more` : "";
  const start = head(body, EXCERPT_BYTES);
  return [
    `Install the skill ${name} from GitHub.${replaces ? REPLACES : ""} Someone else wrote it.`,
    `Source: ${`https://github.com/${source.repo}/tree/${source.commit}/${source.path}`.replace(/\/$/, "")}`,
    ...warnings.map((warning) => `Note: ${warning}.`),
    ...(files.size > 0 ? [`${count(files.size, "other file")}: ${listed.join(", ")}${unlisted}`] : []),
    `Description: ${description}`,
    `\nIts instructions${start === body ? "" : ` (${Buffer.byteLength(body)} bytes) begin`}:\n${start}`,
  ].join("\n");
}
