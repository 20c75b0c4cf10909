// A modest model overlooks the prompt's list of skills, so the host points at the one that a message seems to be about.

import type { NextCall } from "../../engine/hooks.ts";
import { type Gist, newGists, rankerOf } from "../../engine/tools/cues.ts";
import type { Marker } from "../../store/entries.ts";
import type { OwnerSkill } from "./owner.ts";

const rankers = new WeakMap<readonly OwnerSkill[], (gist: Gist) => OwnerSkill[]>();

/** Each skill is pointed at once in a chat. */
export function skillHints(skills: readonly OwnerSkill[], { rows, context }: NextCall): Marker[] {
  if (skills.length === 0) return [];
  const rank = rankers.getOrInsertComputed(skills, () => rankerOf(skills.filter((skill) => !skill.onlyOnRequest)));
  const [skill] = newGists(rows).flatMap(rank);
  const topic = `skill ${skill?.name}`;
  if (!skill || context.outline.lastNote(topic)) return [];
  const content = `The skill "${skill.name}" may cover this. If so, call read_skill for it before you answer.`;
  return [{ role: "marker", type: "note", topic, content }];
}
