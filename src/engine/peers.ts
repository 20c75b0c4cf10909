// The processes on one database, each connected to every other by a unix socket.
// A closed connection prompts a new one, and a refused connection means that the process is dead.
import { mkdirSync, rmSync } from "node:fs";
import { connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import * as v from "valibot";
import { SECOND, unlessAborted } from "../base/clock.ts";
import { AthenaError, messageOf, systemCode } from "../base/errors.ts";
import { tryJson } from "../base/parse.ts";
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

/** A suspended process stops reading. Its connection is dropped at this backlog and made again, since rows remain the truth. */
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;
const RECONNECT_MS = SECOND;

/** Announced in this process when another is found dead, or may have said things that were missed. */
export const PEER_LOST = "peer-lost";

export class Peers {
  readonly id = crypto.randomUUID().slice(0, 13);
  readonly #links = new Map<string, Socket>();
  readonly #sockets = new Set<Socket>();
  readonly #listeners = new Map<string, Set<(data: unknown) => void>>();
  readonly #handlers = new Map<string, (data: unknown) => unknown>();
  readonly #pending = new Map<number, PromiseWithResolvers<unknown> & { socket: Socket }>();
  #nextRequest = 1;
  #server: Server | undefined;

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
    const server = createServer((accepted) => this.#attach(accepted, undefined));
    await new Promise<void>((resolve, reject) => server.once("error", reject).listen(socket, resolve));
    this.#server = server;
    const earlier = this.store.db.transaction(() => {
      const others = this.store.processes.all();
      this.store.processes.add({ id: this.id, role: this.role, pid: process.pid, socket, startedAt: Date.now() });
      return others;
    });
    await Promise.all(earlier.map((peer) => this.#dial(peer)));
  }

  #dial(peer: ProcessInfo): Promise<void> {
    return new Promise((resolve) => {
      const socket = connect(peer.socket);
      const failed = (error: Error): void => {
        if (["ECONNREFUSED", "ENOENT"].includes(systemCode(error) ?? "")) this.#bury(peer);
        else this.#checkLater(peer.id);
        resolve();
      };
      socket.once("error", failed).once("connect", () => {
        socket.off("error", failed);
        this.#attach(socket, peer.id);
        this.#send(socket, { type: "hello", id: this.id });
        resolve();
      });
    });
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

  #attach(socket: Socket, knownId: string | undefined): void {
    let peerId = knownId;
    let partial = "";
    if (peerId) this.#links.set(peerId, socket);
    this.#sockets.add(socket);
    socket.setEncoding("utf8");
    socket.on("data", (text: string) => {
      const lines = text.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const line of lines) {
        const frame = v.safeParse(Frame, tryJson(line));
        if (!frame.success) continue;
        if (frame.output.type === "hello") this.#links.set((peerId = frame.output.id), socket);
        else this.#receive(socket, frame.output);
      }
    });
    socket.on("error", () => socket.destroy());
    socket.on("close", () => {
      this.#sockets.delete(socket);
      for (const waiting of this.#pending.values()) if (waiting.socket === socket) waiting.reject(gone());
      if (!peerId || this.#links.get(peerId) !== socket) return;
      this.#links.delete(peerId);
      this.#check(peerId);
    });
  }

  #receive(socket: Socket, frame: Exclude<Frame, { type: "hello" }>): void {
    if (frame.type === "notice") return this.#announce(frame.topic, frame.data);
    const { id } = frame;
    if (frame.type === "request") {
      this.#answer(frame.method, frame.data).then(
        (result) => this.#send(socket, { type: "response", id, data: result }),
        (error: unknown) => this.#send(socket, { type: "response", id, error: messageOf(error) }),
      );
    } else if (frame.error === undefined) this.#pending.get(id)?.resolve(frame.data);
    else this.#pending.get(id)?.reject(new AthenaError("unavailable", frame.error));
  }

  async #answer(method: string, request: unknown): Promise<unknown> {
    const handler = this.#handlers.get(method);
    if (!handler) throw new AthenaError("unavailable", `that process does not offer ${method}`);
    return await handler(request);
  }

  #send(socket: Socket, frame: Frame): void {
    if (socket.writableLength > MAX_BACKLOG_BYTES) socket.destroy();
    else if (socket.writable) socket.write(`${JSON.stringify(frame)}\n`);
  }

  #announce(topic: string, notice: unknown): void {
    for (const listener of this.#listeners.get(topic) ?? []) listener(notice);
  }

  /** Tells the other processes. */
  broadcast(topic: string, notice?: unknown): void {
    for (const socket of this.#links.values()) this.#send(socket, { type: "notice", topic, data: notice });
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
    const socket = this.#links.get(processId);
    if (!socket) throw gone();
    const id = this.#nextRequest++;
    const waiting = { ...Promise.withResolvers(), socket };
    this.#pending.set(id, waiting);
    this.#send(socket, { type: "request", id, method, data: request });
    try {
      return await unlessAborted(waiting.promise, signal);
    } finally {
      this.#pending.delete(id);
    }
  }

  /** Closing the socket is all it takes: whoever finds it closed removes this process's row. */
  leave(): void {
    this.#server?.close();
    this.#server = undefined;
    for (const socket of this.#sockets) socket.end();
  }
}

function gone(): AthenaError {
  return new AthenaError("unavailable", "that Athena process is no longer running");
}
