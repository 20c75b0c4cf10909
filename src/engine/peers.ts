// The processes on one database, each connected to every other by a unix socket.
// A closed connection prompts a new one, and a refused connection means that the process is dead.
// One that stops answering, as under Ctrl-Z, loses its work in the same way, and joins again when it wakes.
import { accessSync, constants, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { SECOND, unlessAborted } from "../base/clock.ts";
import { AthenaError, messageOf, systemCode } from "../base/errors.ts";
import { Link } from "../base/link.ts";
import type { Store } from "../store/index.ts";
import type { ProcessInfo } from "../store/processes.ts";
import type { Role } from "../telemetry/index.ts";
import type { Log } from "../telemetry/log.ts";

const data = v.optional(v.unknown());
const Frame = v.variant("type", [
  v.object({ type: v.literal("hello"), id: v.string() }),
  v.object({ type: v.literal("ping") }),
  v.object({ type: v.literal("pong") }),
  v.object({ type: v.literal("notice"), topic: v.string(), data }),
  v.object({ type: v.literal("request"), id: v.number(), method: v.string(), data }),
  v.object({ type: v.literal("response"), id: v.number(), data, error: v.optional(v.string()) }),
]);
type Frame = v.InferOutput<typeof Frame>;

const RECONNECT_MS = SECOND;
const PING_MS = 2 * SECOND;
/** Pings are counted, not timed, so that neither a machine's sleep nor a change of its clock makes anyone look silent. */
const MAX_UNANSWERED = 10;

/** Announced in this process when another is found dead, or may have said things that were missed. */
export const PEER_LOST = "peer-lost";

export class Peers {
  readonly id = crypto.randomUUID().slice(0, 13);
  readonly #links = new Map<string, Link<Frame>>();
  readonly #listeners = new Map<string, Set<(data: unknown) => void>>();
  readonly #handlers = new Map<string, (data: unknown) => unknown>();
  readonly #pending = new Map<number, PromiseWithResolvers<unknown> & { link: Link<Frame> }>();
  #nextRequest = 1;
  #server: Bun.UnixSocketListener<Link<Frame>> | undefined;
  #home = "";
  readonly #startedAt = Date.now();
  /** How many pings each process has left unanswered. */
  readonly #unanswered = new Map<string, number>();
  #nextPing: Timer | undefined;
  readonly #socketHandlers = Link.handlers<Frame>({
    onValue: (link, value) => {
      const frame = v.safeParse(Frame, value);
      if (frame.success) this.#receive(link, frame.output);
    },
    onClose: (link) => this.#detach(link),
  });

  constructor(
    readonly role: Role,
    private readonly store: Store,
    private readonly log: Log,
    private readonly pingMs = PING_MS,
  ) {}

  get #socket(): string {
    return join(this.#home, "run", `${this.id}.sock`);
  }

  /** Listens before it registers, so that nobody can take it for dead. Of two newcomers, the later finds the earlier. */
  async join(home: string): Promise<void> {
    this.#home = home;
    requireWritable(join(home, "run"));
    this.#server = Bun.listen({ unix: this.#socket, socket: this.#socketHandlers });
    await this.#register();
  }

  async #register(): Promise<void> {
    const { db, processes } = this.store;
    const { id, role } = this;
    const others = await db.commit(() => {
      processes.add({ id, role, pid: process.pid, socket: this.#socket, startedAt: this.#startedAt });
      return processes.listed().filter((peer) => peer.id !== id && !this.#links.has(peer.id));
    });
    await Promise.all(others.map((peer) => this.#dial(peer)));
  }

  /** For a process that the others have given up, rightly or not. */
  async #rejoin(): Promise<void> {
    try {
      if (!this.#server || this.store.processes.has(this.id)) return;
      await this.#register();
      this.wake(PEER_LOST, this.id);
    } catch (error) {
      this.log.warn(`cannot join the other processes again yet: ${messageOf(error)}`);
      setTimeout(() => void this.#rejoin(), RECONNECT_MS).unref();
    }
  }

  async #dial(peer: ProcessInfo): Promise<void> {
    const socket = this.store.processes.socketOf(peer, this.#home);
    if (socket === undefined) return this.#bury(peer.id);
    this.#pingLater();
    try {
      const { data: link } = await Bun.connect({ unix: socket, socket: this.#socketHandlers });
      this.#attach(link, peer.id);
      link.send({ type: "hello", id: this.id });
    } catch (error) {
      if (["ECONNREFUSED", "ENOENT"].includes(systemCode(error) ?? "")) await this.#bury(peer.id, socket);
      else this.#checkLater(peer.id);
    }
  }

  async #bury(id: string, socket?: string): Promise<void> {
    if (!this.#server) return;
    try {
      await this.store.db.commit(() => this.store.processes.remove(id));
      this.#unanswered.delete(id);
      if (socket) rmSync(socket, { force: true });
      if (this.#server) this.#announce(PEER_LOST, id);
    } catch (error) {
      this.log.warn(`cannot take over from a dead process yet: ${messageOf(error)}`);
      this.#checkLater(id);
    }
  }

  /** A process that is alone has no timer. */
  #pingLater(): void {
    this.#nextPing ??= setTimeout(() => {
      this.#nextPing = undefined;
      if (this.#server)
        this.#ping().catch((error: unknown) =>
          this.log.warn(`cannot check on the other processes: ${messageOf(error)}`),
        );
    }, this.pingMs).unref();
  }

  async #ping(): Promise<void> {
    const { db, processes } = this.store;
    const others = processes.listed().filter(({ id }) => id !== this.id);
    if (others.length > 0) this.#pingLater();
    const lost = others.filter(({ id, silent }) => !silent && (this.#unanswered.get(id) ?? 0) >= MAX_UNANSWERED);
    for (const { id } of others) {
      this.#unanswered.set(id, (this.#unanswered.get(id) ?? 0) + 1);
      this.#links.get(id)?.send({ type: "ping" });
    }
    for (const { id } of lost) {
      this.#unanswered.delete(id);
      await db.commit(() => processes.markSilent(id));
      this.#failRequests(this.#links.get(id));
      if (this.#server) this.wake(PEER_LOST, id);
    }
  }

  #checkLater(id: string): void {
    setTimeout(() => this.#check(id), RECONNECT_MS).unref();
  }

  #check(id: string): void {
    if (!this.#server || this.#links.has(id)) return;
    const peer = this.store.processes.listed().find((candidate) => candidate.id === id);
    if (peer) void this.#dial(peer);
    this.#announce(PEER_LOST, id);
  }

  #attach(link: Link<Frame>, peerId: string): void {
    link.peerId = peerId;
    this.#links.set(peerId, link);
    this.#pingLater();
  }

  #failRequests(link: Link<Frame> | undefined): void {
    for (const waiting of this.#pending.values()) if (waiting.link === link) waiting.reject(gone());
  }

  #detach(link: Link<Frame>): void {
    this.#failRequests(link);
    void this.#rejoin();
    if (link.peerId === undefined || this.#links.get(link.peerId) !== link) return;
    this.#links.delete(link.peerId);
    this.#check(link.peerId);
  }

  #receive(link: Link<Frame>, frame: Frame): void {
    if (link.peerId !== undefined) this.#unanswered.delete(link.peerId);
    if (frame.type === "pong") return;
    if (frame.type === "ping") {
      link.send({ type: "pong" });
      return void this.#rejoin();
    }
    if (frame.type === "hello") return this.#attach(link, frame.id);
    if (frame.type === "notice") return this.#announce(frame.topic, frame.data);
    const { id } = frame;
    if (frame.type === "request") {
      this.#answer(frame.method, frame.data).then(
        (result) => link.send({ type: "response", id, data: result }),
        (error: unknown) => link.send({ type: "response", id, error: messageOf(error) }),
      );
    } else if (frame.error === undefined) this.#pending.get(id)?.resolve(frame.data);
    else this.#pending.get(id)?.reject(new AthenaError("unavailable", frame.error));
  }

  async #answer(method: string, request: unknown): Promise<unknown> {
    const handler = this.#handlers.get(method);
    if (!handler) throw new AthenaError("unavailable", `that process does not offer ${method}`);
    return await handler(request);
  }

  #announce(topic: string, notice: unknown): void {
    for (const listener of this.#listeners.get(topic) ?? []) listener(notice);
  }

  /** Tells the other processes. */
  broadcast(topic: string, notice?: unknown): void {
    for (const link of this.#links.values()) link.send({ type: "notice", topic, data: notice });
  }

  /** Tells every process, this one too, once the open transaction is on disk. */
  wake(topic: string, notice?: unknown): void {
    this.store.db.afterCommit(() => {
      this.#announce(topic, notice);
      this.broadcast(topic, notice);
    });
  }

  /** Returns how to stop listening. */
  on(topic: string, listener: (notice: unknown) => void): () => void {
    const listeners = this.#listeners.getOrInsertComputed(topic, () => new Set());
    listeners.add(listener);
    return () => listeners.delete(listener);
  }

  /** Offers a method to `ask`. What goes in and comes out is JSON. */
  offer(method: string, handler: (request: unknown) => unknown): void {
    this.#handlers.set(method, handler);
  }

  /** Calls a method in one process, which may be this one. Throws `unavailable` if that process is gone or the method fails. */
  async ask(processId: string, method: string, request: unknown, signal: AbortSignal): Promise<unknown> {
    if (processId === this.id) return unlessAborted(this.#answer(method, request), signal);
    const link = this.#links.get(processId);
    if (!link) throw gone();
    const id = this.#nextRequest++;
    const waiting = { ...Promise.withResolvers(), link };
    this.#pending.set(id, waiting);
    link.send({ type: "request", id, method, data: request });
    try {
      return await unlessAborted(waiting.promise, signal);
    } finally {
      this.#pending.delete(id);
    }
  }

  /** Closing the socket is all it takes: whoever finds it closed removes this process's row. */
  leave(): void {
    const server = this.#server;
    this.#server = undefined;
    server?.stop();
    clearTimeout(this.#nextPing);
    rmSync(this.#socket, { force: true });
    for (const link of this.#links.values()) link.close();
  }
}

function requireWritable(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.W_OK);
  } catch (error) {
    const cause = systemCode(error) === "EROFS" ? "its file system is read-only" : messageOf(error);
    throw new AthenaError(
      "storage",
      `cannot write to ${folder}: ${cause}. ATHENA_HOME must be a folder that this user can write to`,
    );
  }
}

function gone(): AthenaError {
  return new AthenaError("unavailable", "that Athena process is no longer running");
}
