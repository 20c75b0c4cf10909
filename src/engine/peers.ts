// The processes on one database, each connected to every other by a unix socket.
// A closed connection prompts a new one, and a refused connection means that the process is dead.
import { mkdirSync, rmSync } from "node:fs";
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
  v.object({ type: v.literal("notice"), topic: v.string(), data }),
  v.object({ type: v.literal("request"), id: v.number(), method: v.string(), data }),
  v.object({ type: v.literal("response"), id: v.number(), data, error: v.optional(v.string()) }),
]);
type Frame = v.InferOutput<typeof Frame>;

const RECONNECT_MS = SECOND;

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
  #socketPath = "";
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
  ) {}

  /** Listens before it registers, so that nobody can take it for dead. Of two newcomers, the later finds the earlier. */
  async join(home: string): Promise<void> {
    const folder = join(home, "run");
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const socket = join(folder, `${this.id}.sock`);
    this.#socketPath = socket;
    this.#server = Bun.listen({ unix: socket, socket: this.#socketHandlers });
    const earlier = this.store.db.transaction(() => {
      const others = this.store.processes.all();
      this.store.processes.add({ id: this.id, role: this.role, pid: process.pid, socket, startedAt: Date.now() });
      return others;
    });
    await Promise.all(earlier.map((peer) => this.#dial(peer)));
  }

  async #dial(peer: ProcessInfo): Promise<void> {
    try {
      const { data: link } = await Bun.connect({ unix: peer.socket, socket: this.#socketHandlers });
      this.#attach(link, peer.id);
      link.send({ type: "hello", id: this.id });
    } catch (error) {
      if (["ECONNREFUSED", "ENOENT"].includes(systemCode(error) ?? "")) this.#bury(peer);
      else this.#checkLater(peer.id);
    }
  }

  #bury(peer: ProcessInfo): void {
    if (!this.#server) return;
    try {
      this.store.db.transaction(() => this.store.processes.remove(peer.id));
      rmSync(peer.socket, { force: true });
      this.#announce(PEER_LOST, peer.id);
    } catch (error) {
      this.log.warn(`cannot take over from a dead process yet: ${messageOf(error)}`);
      this.#checkLater(peer.id);
    }
  }

  #checkLater(id: string): void {
    setTimeout(() => this.#check(id), RECONNECT_MS).unref();
  }

  #check(id: string): void {
    if (!this.#server || this.#links.has(id)) return;
    const peer = this.store.processes.all().find((candidate) => candidate.id === id);
    if (peer) void this.#dial(peer);
    this.#announce(PEER_LOST, id);
  }

  #attach(link: Link<Frame>, peerId: string): void {
    link.peerId = peerId;
    this.#links.set(peerId, link);
  }

  #detach(link: Link<Frame>): void {
    for (const waiting of this.#pending.values()) if (waiting.link === link) waiting.reject(gone());
    if (link.peerId === undefined || this.#links.get(link.peerId) !== link) return;
    this.#links.delete(link.peerId);
    this.#check(link.peerId);
  }

  #receive(link: Link<Frame>, frame: Frame): void {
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
    this.#server?.stop();
    this.#server = undefined;
    rmSync(this.#socketPath, { force: true });
    for (const link of this.#links.values()) link.close();
  }
}

function gone(): AthenaError {
  return new AthenaError("unavailable", "that Athena process is no longer running");
}
