import { invalid } from "./errors.ts";

/** Undefined unless it is an http or https address with no credentials. One with no scheme is taken as https. */
export function tryWebAddress(text: string): URL | undefined {
  const trimmed = text.trim();
  const url = URL.parse(/^[a-z][a-z\d+.-]*:(?!\d+(\/|$))/i.test(trimmed) ? trimmed : `https://${trimmed}`);
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

export function webAddress(text: string): URL {
  const url = tryWebAddress(text);
  if (!url) throw invalid("the address must be http:// or https://, with no user name or password in it.");
  return url;
}
