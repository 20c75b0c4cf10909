import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { SECOND, unlessAborted } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import { Link } from "../../base/link.ts";
import type { Config } from "../../config.ts";
import { ask, describeRunning, running } from "../running.ts";
import { runTrial, type Trial } from "./trial.ts";

const Verdict = v.object({ fault: v.nullable(v.string()) });

/** The upgrader's hold on the running services. They start again when it lets go, or dies. */
export class HeldServices implements Disposable {
  readonly #links: Link[] = [];
  #server: Bun.UnixSocketListener<Link> | undefined;
  /** Those that have drained and wait for the outcome. */
  #standing: Link[] = [];

  constructor(private readonly config: Config) {}

  get count(): number {
    return this.#standing.length;
  }

  /** Resolves once every service has finished its turns and closed the database. */
  async drain(binary: string, say: (step: string) => void): Promise<void> {
    const all = await running(this.config);
    const stranger = all.find(({ service }) => service?.binary !== binary);
    if (stranger) {
      const why = stranger.service
        ? `runs from ${stranger.service.binary}; upgrade with that one`
        : "has the database open; close it first";
      throw new AthenaError("conflict", `${describeRunning(stranger)} ${why}`);
    }
    const path = join(this.config.home, "run", "upgrade");
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    rmSync(path, { force: true });
    let connected = Promise.withResolvers<void>();
    const onOpen = (link: Link): void => {
      this.#links.push(link);
      connected.resolve();
    };
    this.#server = Bun.listen({ unix: path, socket: Link.handlers({ onOpen }) });
    for (const each of all) {
      say(`Waiting for ${describeRunning(each)} to finish its turns`);
      connected = Promise.withResolvers();
      const answered = Promise.all([connected.promise, ask(each.socket, "upgrade", path)]);
      await unlessAborted(answered, AbortSignal.timeout(10 * SECOND)).catch(() => {
        throw new AthenaError("unavailable", `${describeRunning(each)} does not answer`);
      });
    }
    const drained = await Promise.all(this.#links.map((link) => link.hear()));
    this.#standing = this.#links.filter((_, index) => drained[index] !== undefined);
  }

  /** Why the new build failed, or undefined if it passed. */
  async try(trial: Trial): Promise<string | undefined> {
    const [service] = this.#standing;
    if (!service) return runTrial(this.config, trial);
    service.send(trial);
    const verdict = await service.hear();
    return v.is(Verdict, verdict) ? (verdict.fault ?? undefined) : "the service was stopped during the trial";
  }

  [Symbol.dispose](): void {
    this.#server?.stop();
    for (const link of this.#links) link[Symbol.dispose]();
  }
}
