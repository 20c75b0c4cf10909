// Cuts formatted text into messages that a messenger takes whole.

/** A stretch of text in one style. */
export interface Entity {
  type: "bold" | "italic" | "strikethrough" | "code" | "pre" | "blockquote" | "text_link";
  offset: number;
  length: number;
  url?: string;
  language?: string;
}

/** Offsets are in UTF-16 units, and entities are in the order of their starts. */
export interface Formatted {
  text: string;
  entities: Entity[];
}

const BREAKS = ["\n\n", "\n", " "];
/** A messenger counts a text of only invisible characters as empty. */
const VISIBLE = /[^\s\p{Cc}\p{Default_Ignorable_Code_Point}\u2800]/u;

let graphemes: Intl.Segmenter | undefined;

/** The last place at or before `end` that is between graphemes, or at least between characters. */
function graphemeBoundary(text: string, end: number): number {
  if (end >= text.length) return text.length;
  graphemes ??= new Intl.Segmenter();
  const boundary = graphemes.segment(text.slice(0, end + 2)).containing(end)?.index;
  return boundary || (text.slice(0, end).isWellFormed() ? end : end - 1);
}

/** Prefers a blank line, then a line break, then a space, in the second half of what fits. */
function cutOf(text: string, room: number): number {
  if (text.length <= room) return text.length;
  const fitting = text.slice(0, room);
  const separator = BREAKS.find((candidate) => fitting.lastIndexOf(candidate) >= room / 2);
  return graphemeBoundary(text, separator ? fitting.lastIndexOf(separator) + separator.length : room);
}

/** An entity that crosses an end is clipped to it. */
function slice({ text, entities }: Formatted, from: number, to: number): Formatted {
  return {
    text: text.slice(from, to),
    entities: entities.flatMap((entity) => {
      const [start, end] = [Math.max(entity.offset, from), Math.min(entity.offset + entity.length, to)];
      return start < end ? { ...entity, offset: start - from, length: end - start } : [];
    }),
  };
}

/** The parts together are the whole, apart from any that would look empty. */
export function split(whole: Formatted, room: (rest: Formatted) => number): Formatted[] {
  const parts: Formatted[] = [];
  for (let rest = whole; rest.text !== ""; ) {
    const cut = cutOf(rest.text, room(rest));
    parts.push(slice(rest, 0, cut));
    rest = slice(rest, cut, rest.text.length);
  }
  return parts.filter(({ text }) => VISIBLE.test(text));
}

export function plain(text: string): Formatted {
  return { text: text.toWellFormed(), entities: [] };
}
