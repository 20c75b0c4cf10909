// A sign-in belongs to a site: a registrable domain, such as example.co.uk, with all the hosts under it.
import { getDomain } from "tldts";
import * as v from "valibot";

const State = v.object({
  cookies: v.array(v.looseObject({ domain: v.string() })),
  origins: v.array(
    v.looseObject({
      origin: v.string(),
      localStorage: v.array(v.unknown()),
      sessionStorage: v.optional(v.array(v.unknown()), []),
    }),
  ),
});

export function siteOf(hostname: string): string {
  return getDomain(hostname, { allowPrivateDomains: true }) ?? hostname;
}

/** The part of a browser's state that is this site's, if it has any. That of a provider who vouched for the user is dropped. */
export function stateOf(site: string, whole: unknown): string | undefined {
  const state = v.parse(State, whole);
  const cookies = state.cookies.filter(({ domain }) => siteOf(domain.replace(/^\./, "")) === site);
  const origins = state.origins.filter(
    ({ origin, localStorage, sessionStorage }) =>
      siteOf(URL.parse(origin)?.hostname ?? "") === site && localStorage.length + sessionStorage.length > 0,
  );
  return cookies.length + origins.length > 0 ? JSON.stringify({ cookies, origins }) : undefined;
}
