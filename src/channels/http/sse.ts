import { SECOND } from "../../base/clock.ts";
import { Outlet } from "./outlet.ts";

const KEEP_ALIVE_MS = 15 * SECOND;
const COMMENT = ":\n\n";
export const EVENT_STREAM = "text/event-stream";
const HEADERS = { "content-type": EVENT_STREAM, "cache-control": "no-store", "x-accel-buffering": "no" };

/** A server-sent event stream. */
export class EventStream extends Outlet {
  constructor(countsAs?: number) {
    super(HEADERS, countsAs);
    // Bun holds the headers back until a first write.
    this.write(COMMENT);
    const keepAlive = setInterval(() => this.isBackedUp || this.write(COMMENT), KEEP_ALIVE_MS);
    this.onClose(() => clearInterval(keepAlive));
  }

  send(event: string, data: object, id?: number): void {
    this.write(`${id === undefined ? "" : `id: ${id}\n`}event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
  }
}
