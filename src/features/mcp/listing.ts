// What a server offers. The last listing is kept, so that names and prompts hold still while the server is down or starting.
import * as v from "valibot";
import { tryJson } from "../../base/parse.ts";
import type { Db, Tx } from "../../store/db.ts";
import type { Entry } from "./entry.ts";

/** The protocol's defaults, which assume the worst of a tool that does not say. */
const UNMARKED = { readOnlyHint: false, openWorldHint: true };
const Annotations = v.object({
  readOnlyHint: v.fallback(v.boolean(), UNMARKED.readOnlyHint),
  openWorldHint: v.fallback(v.boolean(), UNMARKED.openWorldHint),
});
const prose = v.fallback(v.string(), "");

/** Lenient, so that one odd field costs no tool. */
export const ListedTool = v.object({
  name: v.pipe(v.string(), v.nonEmpty()),
  description: prose,
  inputSchema: v.optional(v.unknown()),
  annotations: v.fallback(Annotations, UNMARKED),
  execution: v.fallback(v.object({ taskSupport: prose }), { taskSupport: "" }),
});
export type ListedTool = v.InferOutput<typeof ListedTool>;

const Listing = v.object({ tools: v.array(ListedTool), instructions: v.string(), hasResources: v.boolean() });
export type Listing = v.InferOutput<typeof Listing>;

function fingerprint({ link }: Entry): string {
  return Bun.SHA256.hash(link.kind === "http" ? link.url : JSON.stringify([link.command, link.args]), "hex");
}

export function savedListing(db: Db, entry: Entry): Listing | undefined {
  const sql = "SELECT listing FROM mcp_listings WHERE server = ? AND fingerprint = ?";
  const row = db.get<{ listing: string }>(sql, entry.name, fingerprint(entry));
  const saved = v.safeParse(Listing, tryJson(row?.listing ?? ""));
  return saved.success ? saved.output : undefined;
}

export function saveListing(tx: Tx, entry: Entry, listing: Listing): void {
  const sql = "INSERT OR REPLACE INTO mcp_listings VALUES (?, ?, ?)";
  tx.run(sql, entry.name, fingerprint(entry), JSON.stringify(listing));
}
