// The sandboxes that this process holds: started on first use, and stopped when idle.

import { SECOND } from "../base/clock.ts";
import { AthenaError, messageOf, notFound } from "../base/errors.ts";
import { siteOf } from "../base/reach.ts";
import type { Config } from "../config.ts";
import type { Store } from "../store/index.ts";
import { type User, userWithId } from "../store/users.ts";
import type { Log } from "../telemetry/log.ts";
import { operate } from "./operations.ts";
import type { Reply, Use } from "./protocol.ts";
import { lossNote, type Registry } from "./registry.ts";
import { type Backend, type NetworkGuard, type Sandbox, type SandboxSecrets, workspaceOf } from "./sandbox.ts";
import { CLOSED, mayUse, reaches, type Scope } from "./scope.ts";
import type { WorkspaceTaint } from "./taint.ts";

/** When a user needs one more sandbox than this, their longest idle one is stopped. */
const MAX_PER_USER = 4;
const MAX_REFUSED_TOLD = 10;

export interface KeeperNeeds {
  config: Config;
  store: Store;
  log: Log;
  /** A host folder of the user's skills. */
  skillsFolder(user: User): Promise<string>;
  secrets?: SandboxSecrets;
}

interface Surroundings {
  backend: Backend;
  registry: Registry;
  taint: WorkspaceTaint;
  secrets: SandboxSecrets | undefined;
  scopeOf(sessionId: string): Scope;
}

class Held {
  readonly calls = new Set<Use>();
  /** Operations run one at a time, so a command never meets the interruption of the last. */
  queue: Promise<unknown> = Promise.resolve();
  sandbox: Sandbox | undefined;
  /** The variables that the sandbox was started with. */
  env: Readonly<Record<string, string>> = {};
  /** What the operation now running was given, which it keeps until it ends. */
  scope = CLOSED;
  /** The sites that have been refused since the last command ended. */
  readonly refused = new Set<string>();
  /** Notes of a cancelled operation, whose reply nobody read. */
  untold: string[] = [];
  idle: Timer | undefined;

  constructor(
    readonly key: string,
    readonly sessionId: string,
    readonly userId: number,
  ) {}

  /** It has no workspace or skills, and belongs to no session's commands. */
  get clean(): boolean {
    return this.key !== this.sessionId;
  }
}

export class Keeper {
  /** Least recently used first. */
  readonly #held = new Map<string, Held>();

  constructor(
    private readonly computers: Surroundings,
    private readonly needs: KeeperNeeds,
  ) {}

  #guard(held: Held): NetworkGuard {
    const { computers } = this;
    return {
      allows: (target) =>
        held.clean || reaches(held.scope, target) || reaches(computers.scopeOf(held.sessionId), target),
      onRefused(target) {
        if (held.refused.size < MAX_REFUSED_TOLD) held.refused.add(siteOf(target));
      },
      onConnect() {
        if (!held.clean) computers.taint.received(held.sessionId);
      },
      takeOver: async (target, route) =>
        computers.secrets?.takeOver(userWithId(held.userId), (name) => mayUse(held.scope, name), target, route),
    };
  }

  #hold({ key, sessionId }: Use): Held {
    const userId = this.needs.store.sessions.find(sessionId)?.userId;
    if (userId === undefined) throw notFound("no such session");
    const held = this.#held.get(key) ?? new Held(key, sessionId, userId);
    this.#held.delete(key);
    const others = [...this.#held.values()].filter((other) => other.userId === userId);
    if (others.length >= MAX_PER_USER) {
      const oldest = others.find(({ calls }) => calls.size === 0);
      if (!oldest) throw new AthenaError("limit", `${MAX_PER_USER} sandboxes are busy for this user; try again later.`);
      void this.stop(oldest.key, "other sessions needed its place");
    }
    this.#held.set(key, held);
    return held;
  }

  /** A running sandbox, and why the last one was lost if the model has not heard. */
  async #running(held: Held): Promise<{ sandbox: Sandbox; lost?: string }> {
    const { backend, registry, secrets } = this.computers;
    const handle = held.sandbox ? undefined : registry.find(held.key)?.handle;
    if (handle) held.sandbox = await backend.resume(handle);
    await held.sandbox?.keepAlive?.();
    const user = userWithId(held.userId);
    const { env = {}, shown: forSecrets = [] } = (held.clean ? undefined : await secrets?.furnish(user)) ?? {};
    let lost = held.sandbox?.ended ?? (handle ? "it had expired" : undefined);
    if (held.sandbox && !held.sandbox.ended) {
      if (Bun.deepEquals(env, held.env)) return { sandbox: held.sandbox };
      lost = "the user's secrets changed";
      await held.sandbox.stop();
    }
    const volumes = held.clean ? [] : [workspaceOf(user)];
    const skills = held.clean ? [] : [{ host: await this.needs.skillsFolder(user), at: "/skills" }];
    const shown = [...(backend.hostBrowser?.files() ?? []), ...skills, ...forSecrets];
    const sandbox = await backend.start({ volumes, shown, env, network: this.#guard(held) });
    held.env = env;
    held.sandbox = sandbox;
    if (this.#held.get(held.key) !== held) await sandbox.stop();
    return { sandbox, lost: lost ?? registry.takeLoss(held.key) };
  }

  async #perform(held: Held, { operation, scope }: Use, signal: AbortSignal): Promise<Reply> {
    const { backend, registry } = this.computers;
    signal.throwIfAborted();
    const { sandbox, lost } = await this.#running(held);
    if (lost) held.untold.push(lossNote(lost));
    const isCommand = "timeoutMs" in operation;
    // Where downloads cannot be seen, any command may have made one.
    if (isCommand && !backend.guardsNetwork) this.#guard(held).onConnect();
    held.scope = scope;
    try {
      sandbox.disconnect?.();
      const reply = await operate(sandbox, operation, signal);
      held.untold.push(...reply.notes);
      signal.throwIfAborted();
      const refused = held.refused.size > 0 ? [...held.refused] : undefined;
      if (isCommand) held.refused.clear();
      return { ...reply, refused, notes: held.untold.splice(0) };
    } catch (error) {
      if (!sandbox.ended || signal.aborted) throw error;
      held.sandbox = undefined;
      throw new AthenaError("unavailable", lossNote(sandbox.ended));
    } finally {
      held.scope = CLOSED;
      if (!sandbox.ended) sandbox.disconnect?.();
      const handle = sandbox.handle?.();
      if (handle && !sandbox.ended && handle !== registry.find(held.key)?.handle) registry.setHandle(held.key, handle);
    }
  }

  async use(use: Use, signal: AbortSignal): Promise<Reply> {
    const idleMs = this.needs.config.ATHENA_SANDBOX_TIMEOUT_SECS * SECOND;
    const held = this.#hold(use);
    clearTimeout(held.idle);
    held.calls.add(use);
    const reply = held.queue.then(() => this.#perform(held, use, signal));
    held.queue = reply.catch(() => {});
    try {
      return await reply;
    } finally {
      held.calls.delete(use);
      if (held.calls.size === 0 && this.#held.get(held.key) === held)
        held.idle = setTimeout(() => void this.stop(held.key, "it was idle"), idleMs).unref();
    }
  }

  /** Never rejects. The reason, if there is one, is told to the session's model. */
  async stop(key: string, reason: string | undefined): Promise<void> {
    const held = this.#held.get(key);
    if (!held) return;
    this.#held.delete(key);
    clearTimeout(held.idle);
    try {
      await Promise.all([
        Promise.try(() => this.computers.registry.release(key, held.clean ? undefined : reason)),
        Promise.try(() => held.sandbox?.stop()),
      ]);
    } catch (error) {
      this.needs.log.warn(`cannot stop a sandbox: ${messageOf(error)}`);
    }
  }

  /** A sandbox that can outlive this process is left for the next. */
  async close(): Promise<void> {
    const all = [...this.#held.values()];
    this.#held.clear();
    for (const { idle } of all) clearTimeout(idle);
    await Promise.all(all.map(async ({ sandbox }) => sandbox?.handle?.() ?? sandbox?.stop()));
  }
}
