// One GET, followed as a browser would follow it, with the address check on every hop and a cap on the size.
import { CookieJar } from "tough-cookie";
import { readWhole } from "../../base/body.ts";
import type { Destinations } from "../../base/destinations.ts";
import type { Document } from "../../base/documents/document.ts";
import { MAX_DOCUMENT_BYTES } from "../../base/documents/index.ts";
import { AthenaError, invalid } from "../../base/errors.ts";
import { tryWebAddress, webAddress } from "../../base/web-address.ts";
import { headerAddress, pageTarget, refreshTarget } from "./redirects.ts";

const MAX_REDIRECTS = 10;
const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Athena)",
  accept: "text/html, application/xhtml+xml, text/*;q=0.9, application/pdf;q=0.9, */*;q=0.5",
};

const pageOf = ({ origin, pathname, search }: URL): string => origin + pathname + search;

async function locationOf(response: Response): Promise<string> {
  await response.body?.cancel();
  const location = response.status < 400 && response.headers.get("location");
  if (!location) throw new AthenaError("unavailable", `the server answered HTTP ${response.status}.`);
  return headerAddress(location);
}

export async function download(
  start: URL,
  destinations: Destinations,
  signal: AbortSignal,
  allows: (hop: URL) => boolean,
): Promise<Required<Document>> {
  // Cookies last for this download alone, so no site can follow a user from one to the next.
  const jar = new CookieJar(undefined, { looseMode: true });
  let url = start;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    if (!allows(url))
      throw new AthenaError(
        "forbidden",
        `it leads to ${url.href}, whose site is not allowed. Fetching that address asks the user.`,
      );
    const cookie = await jar.getCookieString(url.href);
    const response = await destinations.get(url, cookie ? { ...HEADERS, cookie } : HEADERS, signal);
    const { headers } = response;
    for (const line of headers.getSetCookie()) await jar.setCookie(line, url.href, { ignoreError: true });
    if (!response.ok) {
      url = webAddress(URL.parse(await locationOf(response), url.href)?.href ?? "");
      continue;
    }
    // This counts what arrives after decompression, whatever the server declares.
    const bytes = await readWhole(response, MAX_DOCUMENT_BYTES);
    if (!bytes) throw new AthenaError("too_large", "it is over 20 MB.");
    const contentType = headers.get("content-type") ?? "";
    const target =
      refreshTarget(headerAddress(headers.get("refresh") ?? "")) ??
      (/html/i.test(contentType) ? pageTarget(bytes) : undefined);
    const next = tryWebAddress(URL.parse(target ?? "", url.href)?.href ?? "");
    // A page that only reloads itself, or opens an app, is the page.
    const isNew =
      next && (pageOf(next) !== pageOf(url) || (target && !cookie && (await jar.getCookieString(url.href))));
    if (!isNew) return { bytes, contentType, url: url.href };
    url = next;
  }
  throw invalid(`it redirects more than ${MAX_REDIRECTS} times.`);
}
