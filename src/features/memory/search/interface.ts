// The tool, the route and the command that search. The search itself loads on first use.
import * as v from "valibot";
import { MINUTE } from "../../../base/clock.ts";
import { invalid } from "../../../base/errors.ts";
import { date, described, id, wholeText } from "../../../base/fields.ts";
import { parse } from "../../../base/parse.ts";
import { excerpt, printable } from "../../../base/text.ts";
import { formatLocal } from "../../../base/time.ts";
import { defineTool, type Tool } from "../../../engine/tools/tool.ts";
import type { Store } from "../../../store/index.ts";
import type { User } from "../../../store/users.ts";
import { type Route, route } from "../../route.ts";
import type { SlashCommand } from "../../slash.ts";
import type { Upkeep } from "../upkeep.ts";
import { RECALL } from "./quotes.ts";
import type { Wanted } from "./recall.ts";
import { type Hit, MarkedHit } from "./said.ts";

export const DEFAULT_HITS = 10;
export const hitLimit = wholeText(1, 100);
const API_WIDTH = 2000;
export const LINE_WIDTH = 200;

export async function searchFor(store: Store, upkeep: Upkeep, user: User, wanted: Wanted): Promise<Hit[]> {
  const [{ findHits }] = await Promise.all([import("./recall.ts"), upkeep.index()]);
  return findHits(store, user, wanted);
}

/** Its time, session, role and text, each safe to show on one line. */
export function hitCells({ created_at, session_name, role, text }: Hit, zone: string): string[] {
  return [
    formatLocal(created_at, zone, "yyyy-MM-dd HH:mm"),
    session_name,
    role,
    printable(excerpt(text, 4 * LINE_WIDTH)),
  ];
}

export function recallTool(store: Store, upkeep: Upkeep): Tool {
  return defineTool({
    name: RECALL,
    description:
      "Search what the user told you in earlier chats, by a few key words. Use it before saying that you do not remember.",
    schema: v.strictObject({
      query: v.nullish(v.string()),
      start_date: v.nullish(date),
      end_date: v.nullish(date),
      around: v.nullish(described(id, "A hit's number, to read it in context")),
    }),
    effect: "read",
    offer: "always",
    // After an import, the index may have far to catch up.
    timeoutMs: 5 * MINUTE,
    maxResultBytes: 40 * 1024,
    async run(args, context) {
      const [{ recall }] = await Promise.all([import("./recall.ts"), upkeep.index()]);
      return recall(store, args, context);
    },
  });
}

export function searchRoute(store: Store, upkeep: Upkeep): Route {
  return route({
    method: "GET",
    path: "/search",
    summary: "Search the messages of all your sessions",
    answer: v.object({ results: v.array(MarkedHit) }),
    query: v.object({
      q: v.string(),
      limit: v.optional(hitLimit),
      width: v.optional(wholeText(50, API_WIDTH)),
      start_date: v.optional(date),
      end_date: v.optional(date),
    }),
    async handle({ user, query: { q, limit = DEFAULT_HITS, width = API_WIDTH, ...days } }) {
      const hits = await searchFor(store, upkeep, user, { ...days, query: q, limit, width });
      return { results: (await import("./excerpt.ts")).marked(hits, q) };
    },
  });
}

const DAY_FILTER = /(?<!\S)(from|to):(\d\S*)/gi;
const DayFilters = v.object({ from: v.optional(date), to: v.optional(date) });

export function searchCommand(store: Store, upkeep: Upkeep): SlashCommand {
  return {
    name: "search",
    usage: "WORDS [from:DAY] [to:DAY]",
    summary: "Search all your sessions",
    async run({ user, args }) {
      const filters = Array.from(args.matchAll(DAY_FILTER), ([, name = "", day]) => [name.toLowerCase(), day]);
      const { from, to } = parse(DayFilters, Object.fromEntries(filters));
      const query = args.replace(DAY_FILTER, "").trim();
      if (!query) throw invalid("say what to look for, such as: /search dentist from:2027-01-01");
      const wanted = { query, start_date: from, end_date: to, limit: DEFAULT_HITS, width: LINE_WIDTH };
      const hits = await searchFor(store, upkeep, user, wanted);
      const blocks = hits.map((hit) => {
        const [when, session, role, text] = hitCells(hit, store.users.zone(user));
        return `${when}, ${session}, ${role === "user" ? "you" : role}:\n${text}`;
      });
      return { text: blocks.join("\n\n") || "Nothing found." };
    },
  };
}
