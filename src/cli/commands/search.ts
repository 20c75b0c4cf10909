import * as v from "valibot";
import { date } from "../../base/fields.ts";
import { parse } from "../../base/parse.ts";
import { DEFAULT_HITS, hitCells, hitLimit, LINE_WIDTH, searchFor } from "../../features/memory/search/interface.ts";
import { Upkeep } from "../../features/memory/upkeep.ts";
import { command } from "../command.ts";
import { print, printRows, remark } from "../print.ts";

const Options = v.object({ from: v.optional(date), to: v.optional(date), limit: v.optional(hitLimit) });

export const search = command({
  details: "The best match comes first",
  args: {
    words: { type: "positional", required: true, description: "What to look for" },
    from: { type: "string", description: "The first day, as YYYY-MM-DD" },
    to: { type: "string", description: "The last day" },
    limit: { type: "string", description: `How many results, from 1 to 100; ${DEFAULT_HITS} unless given` },
    json: { type: "boolean", description: "Print whole messages as JSON" },
  },
  variadic: true,
  async run(args, host) {
    const { from, to, limit = DEFAULT_HITS } = parse(Options, args);
    const { store, log } = await host.app();
    const user = await host.user();
    const width = args.json ? Infinity : LINE_WIDTH;
    const wanted = { query: args._.join(" "), start_date: from, end_date: to, limit, width };
    const results = await searchFor(store, new Upkeep(store, log), user, wanted);
    if (args.json) return print(JSON.stringify({ results }, null, 2));
    if (results.length === 0) remark("Nothing found.");
    printRows(results.map((hit) => hitCells(hit, store.users.zone(user))));
    return undefined;
  },
});
