// One session with a server, from its handshake until it ends. The SDK is loaded with this file.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport, SseError } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { takeResult } from "@modelcontextprotocol/sdk/shared/responseMessage.js";
import { McpError, ResultSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import * as v from "valibot";
import { SECOND, unlessAborted } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import { networkVariables } from "../../base/network.ts";
import type { Config } from "../../config.ts";
import type { Entry } from "./entry.ts";
import { type Failure, failureOf, refusedRevision } from "./failures.ts";
import { ListedTool, type Listing } from "./listing.ts";
import { Login, loginFile } from "./logins.ts";
import { ProgramTransport } from "./stdio.ts";

const MAX_TOOLS_PER_SERVER = 1000;

const Page = v.object({ tools: v.array(v.unknown()), nextCursor: v.nullish(v.string()) });

export interface Call {
  method: string;
  params: Record<string, unknown>;
  /** The tool runs only as one of the protocol's tasks. */
  asTask?: boolean;
  signal: AbortSignal;
  onProgress?(text: string): void;
}

export type Answer = { kind: "result"; result: Record<string, unknown> } | Failure;

export interface Observer {
  onListing(listing: Listing): void;
  onStderr(line: string): void;
  onWarning(text: string): void;
  onClosed(): void;
}

export class Connection {
  /** False once it has ended or is about to. */
  isUsable = true;
  /** It failed to open in the way that a server of the older SSE transport answers. */
  mayWantSse = false;
  readonly #client: Client;
  readonly #transport: ProgramTransport | StreamableHTTPClientTransport | SSEClientTransport;
  readonly #login: Login | undefined;
  #isClosed = false;
  #isProbing = false;
  #inFlight = 0;
  #relisting: Promise<void> = Promise.resolve();

  constructor(
    private readonly entry: Entry,
    config: Config,
    overSse: boolean,
    private readonly observer: Observer,
  ) {
    const { link, name } = entry;
    if (link.kind === "stdio") {
      const inherited = {
        PATH: config.variables.PATH,
        HOME: config.variables.HOME,
        ...networkVariables(config.network),
      };
      this.#transport = new ProgramTransport(link, inherited, observer.onStderr);
    } else {
      this.#login = Login.resume(loginFile(config.home, name, link), link);
      const Transport = link.isSse || overSse ? SSEClientTransport : StreamableHTTPClientTransport;
      this.#transport = new Transport(new URL(link.url), {
        requestInit: { headers: link.headers },
        authProvider: this.#login,
        // Calls have their own deadlines, and the stream of notifications may rightly be silent for hours.
        fetch: (url, init) => fetch(url, { ...init, timeout: false }),
      });
    }
    this.#client = new Client({ name: "athena", version: config.ATHENA_VERSION });
    this.#client.onclose = () => {
      this.isUsable = false;
      this.#isClosed = true;
      observer.onClosed();
    };
    this.#client.onerror = (error) => {
      // An SSE session ends with its stream. The SDK would open another, and skip the handshake.
      if (error instanceof SseError) setImmediate(() => void this.close());
      else if (link.kind === "http" && !(error instanceof StreamableHTTPError)) void this.#probe();
    };
    this.#client.setNotificationHandler(ToolListChangedNotificationSchema, () =>
      this.#relist().catch((error) => {
        if (this.isUsable) observer.onWarning(`its changed tools could not be listed: ${this.#explain(error).reason}`);
      }),
    );
  }

  get secrets(): Iterable<string> {
    return this.#login?.secrets ?? [];
  }

  /** Resolves once the server has listed its tools. */
  async open(): Promise<void> {
    const timeout = this.entry.startupTimeoutMs;
    const deadline = AbortSignal.timeout(timeout);
    const opening = this.#client.connect(this.#transport, { timeout: 2 * timeout }).then(() => this.#relist());
    try {
      await unlessAborted(opening, deadline);
    } catch (error) {
      const revision = refusedRevision(error);
      this.mayWantSse = !revision && error instanceof StreamableHTTPError && [400, 404, 405].includes(error.code ?? 0);
      const late = deadline.aborted ? `it did not start within ${timeout / SECOND} s` : undefined;
      const reason = late ?? revision ?? this.#explain(error).reason;
      const said = this.#transport instanceof ProgramTransport ? this.#transport.lastLines.join(" ") : "";
      void this.close();
      throw new AthenaError("unavailable", said ? `${reason}, after saying: ${said}` : reason);
    }
  }

  #explain(error: unknown): Failure {
    const ending = this.#transport instanceof ProgramTransport ? this.#transport.ending : undefined;
    return this.#isClosed && error instanceof McpError
      ? { kind: "lost", reason: ending ?? "the connection was lost" }
      : failureOf(error, this.entry);
  }

  /** One at a time, so that the newest list is the last to be reported. */
  #relist(): Promise<void> {
    const listed = this.#relisting.then(async () => this.observer.onListing(await this.#list()));
    this.#relisting = listed.catch(() => undefined);
    return listed;
  }

  /** The SDK's `listTools` refuses a whole list for one faulty schema. */
  async #list(): Promise<Listing> {
    const capabilities = this.#client.getServerCapabilities();
    const listed: unknown[] = [];
    const cursors = new Set<string | undefined>();
    let cursor: string | undefined;
    while (
      capabilities?.tools &&
      !cursors.has(cursor) &&
      Math.max(listed.length, cursors.size) <= MAX_TOOLS_PER_SERVER
    ) {
      cursors.add(cursor);
      const request = { method: "tools/list", params: { cursor } };
      const page = v.parse(
        Page,
        await this.#client.request(request, ResultSchema, { timeout: this.entry.startupTimeoutMs }),
      );
      listed.push(...page.tools.slice(0, MAX_TOOLS_PER_SERVER + 1));
      cursor = page.nextCursor || undefined;
    }
    const parsed = listed.flatMap((tool) => v.parse(v.fallback(v.nullable(ListedTool), null), tool) ?? []);
    const tools = [...new Map(parsed.map((tool) => [tool.name, tool])).values()].slice(0, MAX_TOOLS_PER_SERVER);
    if (tools.length < listed.length)
      this.observer.onWarning(
        `tools that have no name, repeat one or come after the first ${MAX_TOOLS_PER_SERVER} are left out`,
      );
    return {
      tools,
      instructions: this.#client.getInstructions() ?? "",
      hasResources: Boolean(capabilities?.resources),
    };
  }

  /** The SDK would let a call to a dead HTTP server wait out its whole deadline. */
  async #probe(): Promise<void> {
    if (this.#isProbing || this.#isClosed || !this.#client.getServerCapabilities()) return;
    this.#isProbing = true;
    // A server that sent an error, or is merely slow, is still there.
    await this.#client.ping().catch(async (error) => error instanceof McpError || this.#client.close());
    this.#isProbing = false;
  }

  /** Never rejects, and never repeats the request. */
  async send({ method, params, asTask, signal, onProgress }: Call): Promise<Answer> {
    const options = {
      signal,
      timeout: this.entry.timeoutMs,
      onprogress: ({ progress, total, message }: { progress: number; total?: number; message?: string }) =>
        onProgress?.(message ?? (total ? `${progress} of ${total}` : String(progress))),
    };
    this.#inFlight++;
    try {
      const result = await (asTask
        ? takeResult(
            this.#client.experimental.tasks.requestStream({ method, params }, ResultSchema, { ...options, task: {} }),
          )
        : this.#client.request({ method, params }, ResultSchema, options));
      // Tools that this call has added belong in the very next request.
      await this.#relisting;
      return { kind: "result", result };
    } catch (error) {
      const failure = this.#explain(error);
      if (failure.kind === "stale") this.isUsable = false;
      return failure;
    } finally {
      if (--this.#inFlight === 0 && !this.isUsable) void this.close();
    }
  }

  async close(): Promise<void> {
    const wasUsable = this.isUsable;
    this.isUsable = false;
    this.#isProbing = true;
    if (wasUsable && this.#transport instanceof StreamableHTTPClientTransport)
      await unlessAborted(this.#transport.terminateSession(), AbortSignal.timeout(SECOND)).catch(() => undefined);
    await this.#transport.close();
  }
}
