// A modest model believes that it cannot open links, whatever its tools say, so the host tells it once in a chat.
import type { NextCall } from "../../engine/hooks.ts";
import type { Marker } from "../../store/entries.ts";

const LINKS = "links";

/** A message that has just opened a feature may want its link for that feature, and gets no hint. */
export function linkHint({ rows, context }: NextCall): Marker[] {
  const last = rows.at(-1)?.entry;
  if (last?.role !== "user" || !/https?:\/\//.test(last.content) || context.outline.lastNote(LINKS)) return [];
  return [{ role: "marker", type: "note", topic: LINKS, content: "The web_fetch tool can read this link." }];
}
