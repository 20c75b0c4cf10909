// One GET, with the address check on every hop and a cap on the size.

import { isIP } from "node:net";
import { readWhole } from "../../base/body.ts";
import type { Destinations } from "../../base/destinations.ts";
import type { Document } from "../../base/documents/document.ts";
import { MAX_DOCUMENT_BYTES } from "../../base/documents/index.ts";
import { AthenaError, invalid, messageOf } from "../../base/errors.ts";
import { webAddress } from "../../base/web-address.ts";

const MAX_REDIRECTS = 10;
const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Athena)",
  accept: "text/html, application/xhtml+xml, text/*;q=0.9, application/pdf;q=0.9, */*;q=0.5",
};

/** Connects to a checked address, while the request and the certificate still go by the name. */
async function request(url: URL, destinations: Destinations, signal: AbortSignal): Promise<Response> {
  const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
  let failure: unknown;
  for (const address of await destinations.addresses(url.hostname, port)) {
    const pinned = new URL(url);
    pinned.hostname = isIP(address) === 6 ? `[${address}]` : address;
    const tls = pinned.hostname === url.hostname ? undefined : { serverName: url.hostname };
    try {
      return await fetch(pinned, {
        headers: { ...HEADERS, host: url.host },
        tls,
        redirect: "manual",
        keepalive: false,
        signal,
      });
    } catch (error) {
      signal.throwIfAborted();
      failure ??= error;
    }
  }
  throw new AthenaError("unavailable", `${url.host} could not be reached: ${messageOf(failure)}`);
}

export async function download(
  start: URL,
  destinations: Destinations,
  signal: AbortSignal,
): Promise<Required<Document>> {
  let url = start;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const response = await request(url, destinations, signal);
    if (response.ok) {
      // This counts what arrives after decompression, whatever the server declares.
      const bytes = await readWhole(response, MAX_DOCUMENT_BYTES);
      if (!bytes) throw new AthenaError("too_large", "it is over 20 MB.");
      return { bytes, contentType: response.headers.get("content-type") ?? "", url: url.href };
    }
    await response.body?.cancel();
    const location = response.status < 400 && response.headers.get("location");
    if (!location) throw new AthenaError("unavailable", `the server answered HTTP ${response.status}.`);
    url = webAddress(URL.parse(location, url.href)?.href ?? "");
  }
  throw invalid(`it redirects more than ${MAX_REDIRECTS} times.`);
}
