// When and how the model is given the facts.
import * as v from "valibot";
import { localDate } from "../../../base/time.ts";
import type { NextCall } from "../../../engine/feature.ts";
import type { Marker } from "../../../store/entries.ts";
import type { Users } from "../../../store/users.ts";
import type { Fact, Facts, Standing } from "./facts.ts";

export const FACTS_TOPIC = "facts";
const Shown = v.fallback(v.number(), 0);

/** A note is a heading and a line for each fact, which begins with this. */
export function factLabel(id: number): string {
  return `#${id} `;
}

function noteText(heading: string, facts: readonly Fact[], zone: string): string {
  const lines = facts.map(({ id, text, created_at }) => `${factLabel(id)}${text} (${localDate(created_at, zone)})`);
  return [heading, ...lines].join("\n");
}

/**
 * While the provider has counted none of the context, as at a session's start or after a compaction, it has cached
 * none either, so all the facts are pinned in front. Later, only what other sessions changed is added, at the end.
 */
export function profileMarkers(
  facts: Facts,
  users: Users,
  { user, session, context, rows }: NextCall,
  { revision, elsewhere }: Standing,
): Marker[] {
  const { steering, size } = context;
  if (size.reported && rows.some(({ entry }) => entry.role === "tool")) return [];
  if (revision === 0) return [];
  const note = { role: "marker", type: "note", topic: FACTS_TOPIC, data: revision } as const;
  if (!size.reported) {
    const content = noteText("Facts that you saved about the user:", facts.list(user), users.zone(user));
    return content === steering.pinned.get(FACTS_TOPIC)?.content ? [] : [{ ...note, content, pinned: true }];
  }
  const shown = v.parse(Shown, steering.lastNote(FACTS_TOPIC)?.data);
  const missed = elsewhere > shown ? facts.missedBy(user, session, shown) : [];
  if (missed.length === 0) return [];
  return [{ ...note, content: noteText("Facts saved or changed in other sessions:", missed, users.zone(user)) }];
}
