// All configured servers, each as a feature that a message or `load_tools` opens.
import { pause, SECOND } from "../../base/clock.ts";
import { AthenaError, messageOf } from "../../base/errors.ts";
import { count, excerpt } from "../../base/text.ts";
import { currentVariables } from "../../config.ts";
import { foreignCue, type Gist } from "../../engine/tools/cues.ts";
import type { Tool } from "../../engine/tools/tool.ts";
import { formatIdentity, type User } from "../../store/users.ts";
import type { App } from "../app.ts";
import type { Feature, Finding } from "../feature.ts";
import { readServerList, type ServerList } from "./config-file.ts";
import { offersTool, whereIs } from "./entry.ts";
import type { ListedTool, Listing } from "./listing.ts";
import { claimName, OPTIONAL_FEATURES, OPTIONAL_TOOLS } from "./names.ts";
import { Server } from "./server.ts";
import { foreignTool, resourceTool } from "./tools.ts";

export type Needs = Pick<App, "config" | "store" | "log" | "toolbox">;

const SUMMARY_BYTES = 160;
/** How long a server's first listing waits for earlier servers, which have first claim on names. */
const NAMING_WAIT_MS = 3 * SECOND;

export interface Offer {
  server: Server;
  /** What it was built from. */
  listing: Listing | undefined;
  /** `listed` is missing from the tool that reads resources. */
  members: Array<{ tool: Tool; listed?: ListedTool }>;
  tools: Tool[];
  name: string;
  /** Built when the first message needs it. */
  cue?: (gist: Gist) => Tool[];
}

export class Hub {
  list: ServerList;
  #servers: Server[] = [];
  /** Of every version of the file, since a server that stays may know the key of one that has gone. */
  readonly #secrets: string[] = [];
  #offers: Offer[] = [];
  #isStarted = false;
  readonly #closing = new AbortController();

  constructor(private readonly needs: Needs) {
    this.list = readServerList(needs.config.ATHENA_MCP_CONFIG, needs.config.variables);
    this.#adopt();
  }

  /** A server whose entry is unchanged keeps its connection. Gives those that are no longer wanted. */
  #adopt(): Server[] {
    const before = this.#servers;
    this.#secrets.push(...this.list.secrets.filter((secret) => !this.#secrets.includes(secret)));
    this.#secrets.sort((a, b) => b.length - a.length);
    this.#servers = this.list.entries.map(
      (entry) =>
        before.find((server) => Bun.deepEquals(server.entry, entry)) ?? new Server(entry, this.#secrets, this.needs),
    );
    this.#offers = [];
    this.#isStarted = false;
    return before.filter((server) => !this.#servers.includes(server));
  }

  /** Follows the file as it is now. One that is saved half-edited stops nothing. */
  async reload(): Promise<void> {
    const { config, log } = this.needs;
    const list = readServerList(config.ATHENA_MCP_CONFIG, currentVariables(config));
    if (list.isBroken)
      return log.warn(`the MCP servers stay as they were: ${config.ATHENA_MCP_CONFIG}: ${list.leftOut[0]?.reason}`);
    if (Bun.deepEquals(list, this.list)) return;
    this.list = list;
    await Promise.all(this.#adopt().map((server) => server.stop()));
  }

  /** Connects every server in the background, once for each version of the file. */
  start(): void {
    if (this.#isStarted) return;
    this.#isStarted = true;
    const { log } = this.needs;
    for (const { name, reason } of this.list.leftOut) log.warn(`${name} is left out: ${reason}`);
    for (const server of this.#servers) {
      const label = `mcp server ${server.entry.name}`;
      server.connect().then(
        () => log.info(`${label} is connected, with ${count(server.listing?.tools.length ?? 0, "tool")}`),
        (error: unknown) => this.#closing.signal.aborted || log.warn(`${label} is unavailable: ${messageOf(error)}`),
      );
    }
  }

  /** Names are handed out in the order of the servers' own, so every process arrives at the same ones. */
  offers(): Offer[] {
    if (this.#offers.length > 0 && this.#offers.every(({ server, listing }) => server.listing === listing))
      return this.#offers;
    const { builtInNames } = this.needs.toolbox;
    const features = new Set([...OPTIONAL_FEATURES, ...builtInNames.features]);
    const taken = new Set([...OPTIONAL_TOOLS, ...builtInNames.tools]);
    this.#offers = this.#servers.map((server) => {
      const { listing, entry } = server;
      const members: Offer["members"] = (listing?.tools ?? [])
        .filter(({ name }) => offersTool(entry, name))
        .map((listed) => ({
          listed,
          tool: foreignTool(server, listed, claimName(entry.name, listed.name, taken)),
        }));
      const name = claimName("mcp", entry.name.replace(/[^\w-]+/g, "_"), features);
      if (listing?.hasResources)
        members.push({ tool: resourceTool(server, claimName("mcp", `${name}_resources`, taken)) });
      return { server, listing, name, members, tools: members.map(({ tool }) => tool) };
    });
    return this.#offers;
  }

  featuresOf(user: User): Feature[] {
    const { users } = this.needs.store;
    const identities = user.isOwner ? [] : users.identities(user).map(formatIdentity);
    // A server holds someone's credentials, and every member of a group reads its answers.
    if (!user.isOwner && !users.isGroup(user)) identities.push("*");
    return this.offers().flatMap((offer) =>
      user.isOwner || offer.server.entry.users.some((allowed) => identities.includes(allowed))
        ? new ServerFeature(
            () => this.offers().find(({ server }) => server === offer.server) ?? offer,
            () => this.#ready(offer.server),
          )
        : [],
    );
  }

  async #ready(server: Server): Promise<void> {
    await server.connect().catch((error: unknown) => {
      throw new AthenaError("unavailable", `the MCP server is unavailable: ${messageOf(error)}`);
    });
    const unknown = this.#servers.slice(0, this.#servers.indexOf(server)).filter(({ listing }) => !listing);
    if (unknown.length === 0) return;
    await Promise.race([
      Promise.all(unknown.map((earlier) => earlier.settled())),
      pause(NAMING_WAIT_MS, this.#closing.signal),
    ]);
  }

  /** Connects every server, and gives the reason for each that failed. */
  async survey(): Promise<Array<Offer & { problem: string | undefined }>> {
    const problems = await Promise.all(
      this.#servers.map((server) => server.connect().then(() => undefined, messageOf)),
    );
    return this.offers().map((offer, index) => ({ ...offer, problem: problems[index] }));
  }

  async check(): Promise<Finding[]> {
    const fix = `Correct it in ${this.needs.config.ATHENA_MCP_CONFIG}, or set "disabled": true`;
    const failed = (name: string, detail: string): Finding => ({ name, status: "failed", detail, fix });
    const surveyed = (await this.survey()).map(({ server: { entry }, tools, problem }): Finding => {
      const name = `mcp server ${entry.name}`;
      if (problem !== undefined) return failed(name, problem);
      return { name, status: "ok", detail: `${count(tools.length, "tool")} from ${whereIs(entry)}` };
    });
    return [...surveyed, ...this.list.leftOut.map(({ name, reason }) => failed(name, reason))];
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#servers.map((server) => server.stop()));
  }
}

/** Reads the offer anew each time, since it changes while `ready` is awaited. */
class ServerFeature implements Feature {
  constructor(
    private readonly offer: () => Offer,
    readonly ready: () => Promise<void>,
  ) {}

  get name(): string {
    return this.offer().name;
  }

  get tools(): Tool[] {
    return this.offer().tools;
  }

  get summary(): string {
    const { server, tools } = this.offer();
    const names = tools.map(({ name }) => name).join(", ");
    const listed = `MCP server${tools.length > 0 ? ` with ${count(tools.length, "tool")}: ${names}` : ""}`;
    return excerpt(server.entry.description || listed, SUMMARY_BYTES);
  }

  /** It goes by the last listing, so no server is waited for. */
  cue(gist: Gist): Tool[] {
    const offer = this.offer();
    const { name, description } = offer.server.entry;
    return (offer.cue ??= foreignCue({ name, description: description ?? "" }, offer.tools))(gist);
  }

  get guide(): string | undefined {
    const instructions = this.offer().listing?.instructions;
    return instructions ? `The server's own notes on its tools:\n${instructions}` : undefined;
  }
}
