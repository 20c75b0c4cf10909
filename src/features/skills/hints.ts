// A small model overlooks the prompt's list of skills, so a note names the one that a message seems to be about.

import type { NextCall } from "../../engine/hooks.ts";
import { newGists, rankerOf } from "../../engine/tools/cues.ts";
import type { Marker } from "../../store/entries.ts";
import type { OwnerSkill } from "./owner.ts";

/** A skill is named at most once in a chat. */
export function skillHints(skills: readonly OwnerSkill[], { rows, context }: NextCall): Marker[] {
  if (skills.length === 0) return [];
  const [skill] = newGists(rows).flatMap(rankerOf(skills.filter(({ onlyOnRequest }) => !onlyOnRequest)));
  const topic = `skill ${skill?.name}`;
  if (!skill || context.outline.lastNote(topic)) return [];
  const content = `The skill "${skill.name}" may cover this. If so, call read_skill for it before you answer.`;
  return [{ role: "marker", type: "note", topic, content }];
}
