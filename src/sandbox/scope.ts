// What the proxy lets a sandbox do while one call runs.
import * as v from "valibot";
import { includesAddress } from "../base/reach.ts";

export const Scope = v.object({
  /** Every site is open. */
  online: v.boolean(),
  sites: v.array(v.string()),
  secrets: v.union([v.literal("all"), v.array(v.string())]),
});
export type Scope = v.InferOutput<typeof Scope>;

export const CLOSED: Scope = { online: false, sites: [], secrets: [] };

export function reaches({ online, sites }: Scope, target: URL): boolean {
  return online || includesAddress(sites, target);
}

export function mayUse({ secrets }: Scope, name: string): boolean {
  return secrets === "all" || secrets.includes(name);
}
