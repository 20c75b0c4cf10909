// When and how the model is given the facts.
import * as v from "valibot";
import { localDate } from "../../../base/time.ts";
import type { NextCall } from "../../../engine/hooks.ts";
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

/** All the facts, pinned in front, unless they are there as they stand. */
export function pinnedProfile(
  facts: Facts,
  users: Users,
  { user, context }: Pick<NextCall, "user" | "context">,
  revision: number,
): Marker[] {
  if (revision === 0) return [];
  const content = noteText("Facts that you saved about the user:", facts.list(user), users.zone(user));
  if (content === context.outline.pinned.get(FACTS_TOPIC)?.content) return [];
  return [{ role: "marker", type: "note", topic: FACTS_TOPIC, data: revision, content, pinned: true }];
}

/**
 * While the provider has counted none of the context, as at a session's start or after a compaction, it has cached
 * none either, so all the facts are pinned in front. Later, only what other sessions changed is added, at the end.
 */
export function profileMarkers(
  facts: Facts,
  users: Users,
  next: NextCall,
  { revision, elsewhere }: Standing,
): Marker[] {
  const { user, session, context, rows } = next;
  const { outline, size } = context;
  if (!size.reported) return pinnedProfile(facts, users, next, revision);
  if (revision === 0 || rows.some(({ entry }) => entry.role === "tool")) return [];
  const shown = v.parse(Shown, outline.lastNote(FACTS_TOPIC)?.data);
  const missed = elsewhere > shown ? facts.missedBy(user, session, shown) : [];
  if (missed.length === 0) return [];
  const content = noteText("Facts saved or changed in other sessions:", missed, users.zone(user));
  return [{ role: "marker", type: "note", topic: FACTS_TOPIC, data: revision, content }];
}
