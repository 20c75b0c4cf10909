// What web_fetch does: an address in, one page of text out.
import { MINUTE } from "../../base/clock.ts";
import { Destinations } from "../../base/destinations.ts";
import { textOf } from "../../base/documents/index.ts";
import { pageOf, paginate } from "../../base/documents/pages.ts";
import { invalid } from "../../base/errors.ts";
import { webAddress } from "../../base/web-address.ts";
import type { ToolContext } from "../../engine/tools/tool.ts";
import type { App } from "../app.ts";
import { readAttachment } from "./attachments.ts";
import { download } from "./download.ts";

const PAGE_BYTES = 15 * 1024;
/** A long document is kept this long, so that its later pages fit its first and cost no download. */
const KEPT_MS = 10 * MINUTE;
const MAX_KEPT = 4;

interface Reading extends Pick<ToolContext, "session" | "signal"> {
  /** Asked of the address, and of each that it redirects to. */
  allows: (hop: URL) => boolean;
}

export class Reader {
  readonly #kept = new Map<string, string[]>();
  readonly #destinations: Destinations;

  constructor(private readonly services: Pick<App, "config" | "store">) {
    this.#destinations = new Destinations(services.config);
  }

  async #text(address: string, { session, signal, allows }: Reading): Promise<string> {
    const asked = address.startsWith("attachment:") ? undefined : webAddress(address);
    const document = asked
      ? await download(asked, this.#destinations, signal, allows)
      : await readAttachment(this.services.store, session, address);
    const text = await textOf(document, signal);
    if (text === undefined) throw invalid("it is not a page, a PDF, an Office file or text.");
    return document.url === asked?.href ? text : `Redirected to ${document.url}\n\n${text}`;
  }

  #keep(key: string, pages: string[]): void {
    this.#kept.delete(key);
    if (pages.length === 1) return;
    for (const old of [...this.#kept.keys()].slice(0, 1 - MAX_KEPT)) this.#kept.delete(old);
    this.#kept.set(key, pages);
    setTimeout(() => this.#kept.delete(key), KEPT_MS).unref();
  }

  async read(address: string, page: number, context: Reading): Promise<string> {
    const key = `${context.session.id} ${address}`;
    const kept = page > 1 ? this.#kept.get(key) : undefined;
    const pages = kept ?? paginate(await this.#text(address, context), PAGE_BYTES);
    if (!kept) this.#keep(key, pages);
    return pageOf(pages, page);
  }
}
