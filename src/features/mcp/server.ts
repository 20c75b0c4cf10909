// A configured server. It is connected when it is needed, however often its connections end.
import { AthenaError, messageOf } from "../../base/errors.ts";
import { excerpt, head, redact } from "../../base/text.ts";
import type { App } from "../app.ts";
import type { Answer, Call, Connection } from "./connection.ts";
import type { Entry } from "./entry.ts";
import { type Listing, savedListing, saveListing } from "./listing.ts";

const MAX_DESCRIPTION_BYTES = 4096;
const MAX_REASON_BYTES = 500;

export class Server {
  /** A new object whenever it changes. Undefined until the server has been reached for the first time. */
  listing: Listing | undefined;
  /** The current connection, and earlier ones that have not finished closing. */
  readonly #connections = new Set<Connection>();
  #current: Connection | undefined;
  #opening: Promise<Connection> | undefined;
  #isStopped = false;

  constructor(
    readonly entry: Entry,
    /** The secrets of all servers, since one may read the file that holds another's key. */
    private readonly secrets: readonly string[],
    private readonly needs: Pick<App, "config" | "store" | "log">,
  ) {
    this.listing = savedListing(needs.store.db, entry);
  }

  /** Whatever the server says goes through here before it is cut, logged or stored. */
  scrub(text: string): string {
    return redact(text, [...this.secrets, ...(this.#current?.secrets ?? [])]);
  }

  #brief(text: string): string {
    return excerpt(this.scrub(text), MAX_REASON_BYTES);
  }

  /** Resolves when the attempt to connect that is under way, if any, is over. */
  async settled(): Promise<void> {
    await this.#opening?.catch(() => undefined);
  }

  /** Throws `unavailable`, with the reason. */
  connect(): Promise<Connection> {
    if (!this.#opening && this.#current?.isUsable) return Promise.resolve(this.#current);
    this.#opening ??= this.#open().finally(() => (this.#opening = undefined));
    return this.#opening;
  }

  /** `overSse` is set for a second try, after the address has turned down the current transport. */
  async #open(overSse = false): Promise<Connection> {
    const { config, log } = this.needs;
    const label = `mcp server ${this.entry.name}`;
    const { Connection } = await import("./connection.ts");
    if (this.#isStopped) throw new AthenaError("unavailable", "it has been stopped");
    const connection: Connection = new Connection(this.entry, config, overSse, {
      onListing: (listing) => this.#adopt(listing),
      onStderr: (line) => log.info(`${label}: ${this.#brief(line)}`),
      onWarning: (text) => log.warn(`${label}: ${this.#brief(text)}`),
      onClosed: () => this.#connections.delete(connection),
    });
    this.#current = connection;
    this.#connections.add(connection);
    try {
      await connection.open();
      return connection;
    } catch (error) {
      const older = connection.mayWantSse && (await this.#open(true).catch(() => undefined));
      if (older) return older;
      throw new AthenaError("unavailable", this.#brief(messageOf(error)));
    }
  }

  #adopt({ tools, instructions, hasResources }: Listing): void {
    const prose = (text: string): string => head(this.scrub(text), MAX_DESCRIPTION_BYTES);
    const scrubbed = (_key: string, value: unknown): unknown =>
      typeof value === "string" ? this.scrub(value).toWellFormed() : value;
    const listing = {
      tools: tools.map((tool) => ({
        ...tool,
        description: prose(tool.description),
        inputSchema: JSON.parse(JSON.stringify(tool.inputSchema ?? {}, scrubbed)),
      })),
      instructions: prose(instructions),
      hasResources,
    };
    if (this.#isStopped || Bun.deepEquals(listing, this.listing)) return;
    this.listing = listing;
    const { store, log } = this.needs;
    store.db
      .commit((tx) => saveListing(tx, this.entry, listing))
      .catch((error: unknown) => log.warn(`the tools of ${this.entry.name} were not saved: ${messageOf(error)}`));
  }

  /**
   * A request goes out a second time only if it certainly did not run. `prepare` is asked once the server is connected,
   * when its listing is current.
   */
  async send(prepare: () => Call): Promise<Answer> {
    const attempt = async (): Promise<Answer> => {
      const connection = await this.connect().catch((error: unknown) => messageOf(error));
      return typeof connection === "string" ? { kind: "refused", reason: connection } : connection.send(prepare());
    };
    const first = await attempt();
    return first.kind === "stale" ? attempt() : first;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all([...this.#connections].map((connection) => connection.close()));
  }
}
