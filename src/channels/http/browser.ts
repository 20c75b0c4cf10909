// A browser sends its credentials with any page's request, so whose request it is has to be checked.
import { DAY, SECOND } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import type { Config } from "../../config.ts";

/** The longest that browsers keep a cookie. */
const COOKIE_SECONDS = (400 * DAY) / SECOND;

/** Cookies ignore ports, so two Athenas on one host need different names. */
function cookieName({ headers }: Request): string {
  return `athena${/:(\d+)$/.exec(headers.get("host") ?? "")?.[1] ?? ""}`;
}

export function cookieToken(request: Request): string | undefined {
  return new Bun.CookieMap(request.headers.get("cookie") ?? "").get(cookieName(request)) ?? undefined;
}

/** The header that stores the token in the browser or, given none, removes it. */
export function setCookie(request: Request, token: string | undefined): Record<string, string> {
  const cookie = new Bun.Cookie(cookieName(request), token ?? "", {
    httpOnly: true,
    sameSite: "strict",
    secure: request.headers.get("origin")?.startsWith("https:") ?? false,
    maxAge: token === undefined ? 0 : COOKIE_SECONDS,
  });
  return { "set-cookie": cookie.serialize() };
}

/** Whose page made a request. Browsers omit `Sec-Fetch-Site` over plain HTTP, except to loopback, and a program names no page at all. */
export function provenance({ headers }: Request, config: Config): "own" | "foreign" | "unknown" {
  const site = headers.get("sec-fetch-site");
  if (site !== null) return site === "same-origin" || site === "none" ? "own" : "foreign";
  const source = headers.get("origin") ?? headers.get("referer");
  if (source === null) return "unknown";
  const page = URL.parse(source);
  // A proxy in front may have rewritten the Host.
  const isPublic = config.ATHENA_PUBLIC_URL && page?.origin === new URL(config.ATHENA_PUBLIC_URL).origin;
  return isPublic || page?.host === headers.get("host") ? "own" : "foreign";
}

export function otherOrigin(): AthenaError {
  return new AthenaError("forbidden", "a browser's sign-in works only from Athena's own page; a program sends a token");
}

/** A name by which a person can tell their devices apart. Order matters: Edge also calls itself Chrome, and Chrome Safari. */
export function browserName({ headers }: Request): string {
  const agent = headers.get("user-agent") ?? "";
  const first = (...names: string[]): string | undefined => names.find((name) => agent.includes(name));
  const browser = first("Edg", "Firefox", "Chrome", "Safari")?.replace("Edg", "Edge") ?? "A browser";
  const system = first("iPhone", "iPad", "Android", "Windows", "Mac", "Linux");
  return system ? `${browser} on ${system}` : browser;
}
