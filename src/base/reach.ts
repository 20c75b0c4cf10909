// The sites and secrets that a command or a task may use. A site is one exact host, on any port unless it names one.
import * as v from "valibot";
import { portOf } from "./network.ts";
import { tryWebAddress } from "./web-address.ts";

/** More would not be read on a card. */
const MAX_NAMED = 20;
const HOST = /^(?:[\w-]{1,63}(?:\.[\w-]{1,63}){0,15}|\[[\da-f:]+\])(?::\d+)?$/;

export const Reach = v.object({ sites: v.array(v.string()), secrets: v.array(v.string()) });
export type Reach = v.InferOutput<typeof Reach>;

export const NO_REACH: Reach = { sites: [], secrets: [] };

export function siteOf({ hostname, port }: URL): string {
  return hostname.replace(/\.$/, "") + (port && `:${port}`);
}

/** Reads a host or an address. Another alphabet comes out as punycode, so that no name can pass for another on a card. */
export function trySite(text: string): string | undefined {
  const url = tryWebAddress(text);
  return url && HOST.test(siteOf(url)) ? siteOf(url) : undefined;
}

export function includesSite(sites: readonly string[], site: string): boolean {
  return sites.includes(site) || sites.includes(site.replace(/:\d+$/, ""));
}

export function includesAddress(sites: readonly string[], url: URL): boolean {
  return includesSite(sites, url.port ? siteOf(url) : `${siteOf(url)}:${portOf(url)}`);
}

function listOf(item: v.GenericSchema<string>): v.GenericSchema<string[]> {
  return v.pipe(
    v.array(item),
    v.check((items) => items.length <= MAX_NAMED, `must name at most ${MAX_NAMED}`),
  );
}

const Site = v.pipe(
  v.string(),
  v.check((text) => trySite(text) !== undefined, "must be one exact host, such as example.com, with no wildcard"),
);
const SecretName = v.pipe(
  v.string(),
  v.check((name) => /^[A-Za-z_]\w{0,127}$/.test(name), "must be a secret's name, such as GITHUB_TOKEN"),
);

/** The arguments with which a tool call names them. */
export const ReachFields = v.object({ sites: v.nullish(listOf(Site)), secrets: v.nullish(listOf(SecretName)) });
export type ReachFields = v.InferOutput<typeof ReachFields>;

export function reachOf({ sites, secrets }: ReachFields): Reach {
  const named = (sites ?? []).flatMap((text) => trySite(text) ?? []);
  return { sites: [...new Set(named)], secrets: [...new Set(secrets)] };
}

export function isEmpty({ sites, secrets }: Reach): boolean {
  return sites.length + secrets.length === 0;
}

export function storedReach(json: string): Reach {
  return v.parse(Reach, JSON.parse(json));
}

export function reachLines({ sites, secrets }: Reach): string[] {
  return Object.entries({ Sites: sites, Secrets: secrets })
    .filter(([, names]) => names.length > 0)
    .map(([heading, names]) => `${heading}: ${names.join(", ")}`);
}
