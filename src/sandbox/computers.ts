// A sandbox for each session, over its user's workspace. It lives in the process that first needed it, and any other can use it.

import * as v from "valibot";
import { SECOND } from "../base/clock.ts";
import { AthenaError, invalid } from "../base/errors.ts";
import { NO_REACH, type Reach, trySite } from "../base/reach.ts";
import type { Session } from "../store/sessions.ts";
import { standingReach } from "../store/sites.ts";
import { type User, userWithId } from "../store/users.ts";
import type { Tracer } from "../telemetry/tracer.ts";
import { chooseBackend } from "./backend.ts";
import { Computer } from "./computer.ts";
import type { Keeper, KeeperNeeds } from "./keeper.ts";
import { CANCEL, type Operation, Reply, STOP, Stop, USE, Use } from "./protocol.ts";
import { lossNote, Registry } from "./registry.ts";
import type { Backend, NoBackend, SandboxSecrets } from "./sandbox.ts";
import { CLOSED, type Scope } from "./scope.ts";
import { WorkspaceTaint } from "./taint.ts";

/** No user has this id, so its pseudonym stands for the installation. */
const NOBODY = 0;
const STOP_WAIT_MS = 30 * SECOND;
const INHERITED =
  "Your workspace holds files from outside (downloads, attachments or a skill from GitHub), so this chat now asks before it reaches a new site. /workspace says more.";

interface Needs extends KeeperNeeds {
  tracer: Tracer | undefined;
  /** The engine's `Peers`. */
  peers: {
    id: string;
    offer(method: string, handler: (request: unknown) => unknown): void;
    ask(processId: string, method: string, request: unknown, signal: AbortSignal): Promise<unknown>;
    wake(topic: string, notice: unknown): void;
    on(topic: string, listener: (notice: unknown) => void): void;
  };
}

export interface Caller {
  session: Session;
  signal: AbortSignal;
  traceparent: string | undefined;
  notify?(text: string): void;
}

export class Computers {
  readonly taint: WorkspaceTaint;
  readonly registry: Registry;
  /** Absent where no proxy could fill them in. */
  readonly secrets: SandboxSecrets | undefined;
  readonly #calls = new Map<unknown, AbortController>();
  #keeper: Promise<Keeper> | undefined;

  constructor(
    readonly backend: Backend,
    private readonly needs: Needs,
  ) {
    const { store, config, peers } = needs;
    this.taint = new WorkspaceTaint(store, config);
    this.registry = new Registry(store);
    this.secrets = backend.guardsNetwork ? needs.secrets : undefined;
    const stopHere = async (request: unknown): Promise<void> => {
      const { key, reason } = v.parse(Stop, request);
      await (await this.#keeper)?.stop(key, reason);
    };
    peers.offer(USE, (request) => this.#serve(v.parse(Use, request)));
    peers.offer(STOP, stopHere);
    peers.on(STOP, (request) => void stopHere(request));
    peers.on(CANCEL, (id) => this.#calls.get(id)?.abort());
  }

  async #serve(use: Use): Promise<Reply> {
    const { signal } = this.#calls.getOrInsert(use.id, new AbortController());
    try {
      this.#keeper ??= import("./keeper.ts").then(({ Keeper }) => new Keeper(this, this.needs));
      return await (await this.#keeper).use(use, signal);
    } finally {
      this.#calls.delete(use.id);
    }
  }

  #computer(key: string, scope: Scope, { session, signal, traceparent }: Caller): Computer {
    const { peers, tracer } = this.needs;
    const send = async (operation: Operation): Promise<Reply> => {
      signal.throwIfAborted();
      const use: Use = { id: crypto.randomUUID(), key, sessionId: session.id, scope, operation };
      try {
        return v.parse(Reply, await peers.ask(this.registry.claim(key, session.id, peers.id), USE, use, signal));
      } finally {
        if (signal.aborted) peers.wake(CANCEL, use.id);
      }
    };
    return new Computer(send, scope.online, { tracer, parent: traceparent, backend: this.backend.name });
  }

  /** The sites to which these secrets are sent. Throws if one cannot be used. */
  sitesOf(user: User, names: readonly string[]): string[] {
    return names.flatMap((name) => {
      if (!this.secrets) throw invalid("secrets need the bubblewrap sandbox");
      return this.secrets.hostsOf(user, name).flatMap((host) => trySite(host) ?? []);
    });
  }

  /** A task goes on without a secret that has been removed since its card. */
  #sitesIfKept(user: User, name: string): string[] {
    try {
      return this.sitesOf(user, [name]);
    } catch (error) {
      if (error instanceof AthenaError) return [];
      throw error;
    }
  }

  /** What the session may reach and use now, with what the user approved for one call. */
  scopeOf(sessionId: string, approved: Reach = NO_REACH): Scope {
    const { sessions, users } = this.needs.store;
    const session = sessions.find(sessionId);
    if (!session) return CLOSED;
    if (this.taint.isFree(session)) return { online: true, sites: [], secrets: "all" };
    const { sites, secrets } = standingReach(users, session);
    const ofSecrets = secrets.flatMap((name) => this.#sitesIfKept(userWithId(session.userId), name));
    return {
      online: sessions.isOpen(session),
      sites: [...sites, ...ofSecrets, ...approved.sites],
      secrets: [...secrets, ...approved.secrets],
    };
  }

  /** The session's sandbox, for one tool call. Only a command, which gives what was approved for it, may use secrets. */
  open(caller: Caller, approved?: Reach): Computer {
    const { session } = caller;
    if (this.taint.enter(session) && session.parentId === null) caller.notify?.(INHERITED);
    const scope = this.scopeOf(session.id, approved);
    return this.#computer(session.id, approved ? scope : { ...scope, secrets: [] }, caller);
  }

  /** A sandbox with no workspace, which only the holder of `key` can reach. */
  openClean(key: string, caller: Caller): Computer {
    return this.#computer(key, { ...CLOSED, online: true }, caller);
  }

  /** What to tell the session's model if its sandbox was lost since it last heard. */
  takeLossNote(sessionId: string): string | undefined {
    const reason = this.registry.takeLoss(sessionId);
    return reason && lossNote(reason);
  }

  /** Stops a sandbox, whichever process holds it, without waiting. No model is told. */
  discard(key: string): void {
    this.needs.peers.wake(STOP, { key });
  }

  /** Resolves once the session has no sandbox. `reason` completes "stopped because", for its model. */
  async stop(sessionId: string, reason: string): Promise<void> {
    const holder = this.registry.holderOf(sessionId);
    if (holder) await this.needs.peers.ask(holder, STOP, { key: sessionId, reason }, AbortSignal.timeout(STOP_WAIT_MS));
    const orphan = this.registry.find(sessionId)?.handle;
    if (!orphan) return;
    await (await this.backend.resume(orphan))?.stop();
    this.registry.release(sessionId, reason);
  }

  async stopAll(user: User, reason: string): Promise<void> {
    await Promise.all(this.registry.keysOf(user.id).map((sessionId) => this.stop(sessionId, reason)));
  }

  async close(): Promise<void> {
    await (await this.#keeper)?.close();
  }
}

/** The computers that the settings ask for and the machine allows, or why there are none. */
export function openComputers(needs: Needs): Computers | NoBackend {
  const backend = chooseBackend(needs.config, () => needs.store.settings.pseudonym(NOBODY).slice(0, 12));
  return "start" in backend ? new Computers(backend, needs) : backend;
}
