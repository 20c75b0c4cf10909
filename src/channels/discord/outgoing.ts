// The body of every message that is sent or edited. It is made only here, so none can mention anyone or unfurl a link.
import type { Key } from "../chat/buttons.ts";
import type { Formatted } from "../chat/split.ts";
import { markup } from "./markup.ts";

const SUPPRESS_EMBEDS = 1 << 2;
export const ONLY_FOR_THEM = 1 << 6;
export const SILENT = 1 << 12;

const MAX_ROWS = 5;
const MAX_IN_ROW = 5;
export const MAX_BUTTONS = MAX_ROWS * MAX_IN_ROW;
const [ROW, BUTTON] = [1, 2];
const STYLES = { plain: 2, success: 3, danger: 4 };

/** Discord refuses two buttons with the same data, and more than five rows. */
function componentsOf(keys: Key[][]): object[] {
  const seen = new Set<string>();
  const rows = keys.map((row) => row.filter(({ data }) => !seen.has(data) && seen.add(data)));
  const packed = Map.groupBy(rows.flat(), (_key, index) => Math.floor(index / MAX_IN_ROW));
  return (rows.length > MAX_ROWS ? [...packed.values()] : rows)
    .filter((row) => row.length > 0)
    .map((row) => ({
      type: ROW,
      components: row.map(({ label, data, style }) => ({
        type: BUTTON,
        style: STYLES[style ?? "plain"],
        label,
        custom_id: data,
      })),
    }));
}

export function bodyFor(text: Formatted, keys: Key[][] = [], flags = 0): object {
  return {
    content: markup(text),
    components: componentsOf(keys),
    allowed_mentions: { parse: [] },
    flags: flags | SUPPRESS_EMBEDS,
  };
}
