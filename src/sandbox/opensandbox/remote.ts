// A running sandbox on an OpenSandbox server.

import * as v from "valibot";
import { readUpTo } from "../../base/body.ts";
import { AthenaError } from "../../base/errors.ts";
import {
  type Evaluation,
  type ExecOptions,
  type Exit,
  type FilePart,
  type Language,
  type Sandbox,
  type Sink,
  WORKSPACE,
} from "../sandbox.ts";
import { absolute, bash, execScript, hasEnded, noSuchFile } from "../scripts.ts";
import { type Api, isStatus, Refusal } from "./api.ts";
import { refreshCopies, upload } from "./copies.ts";
import type { Lifecycle } from "./lifecycle.ts";
import { runPython, runShell } from "./runs.ts";

const STDERR_BYTES = 2000;
const EXPIRED = "it had expired or was deleted";

/** All that another process needs to carry on with it. `bash` and `python` name its interpreters. */
export const Handle = v.object({
  id: v.string(),
  token: v.string(),
  shown: v.array(v.object({ host: v.string(), at: v.string() })),
  bash: v.optional(v.string()),
  python: v.optional(v.string()),
});
type Handle = v.InferOutput<typeof Handle>;

export class Remote implements Sandbox {
  ended: string | undefined;
  /** The version of each shown file that it has, by its path. */
  readonly #copies = new Map<string, string>();

  constructor(
    private readonly lifecycle: Lifecycle,
    private readonly execd: Api,
    private readonly state: Handle,
  ) {}

  /** Keeps the sandbox from expiring under long work, and finds out whether a failure means that it is gone. */
  async #using<T>(work: () => Promise<T>): Promise<T> {
    if (this.ended) throw hasEnded(this.ended);
    // Renewing four times in a lifetime leaves room for two renewals to fail.
    const renewing = setInterval(() => void this.lifecycle.renew().catch(() => {}), this.lifecycle.lifetimeMs / 4);
    try {
      return await work();
    } catch (error) {
      if (isStatus(error, 404, 502) && (await this.lifecycle.state()) === "gone") this.ended ??= EXPIRED;
      throw this.ended ? hasEnded(this.ended) : error;
    } finally {
      clearInterval(renewing);
    }
  }

  exec(argv: readonly string[], { stdin, env, cwd, onStdout = () => {}, signal }: ExecOptions = {}): Promise<Exit> {
    return this.#using(async () => {
      // execd has no stdin, so input is a file that has no name by the time the program starts.
      const input = `/tmp/.input-${crypto.randomUUID()}`;
      if (stdin?.length) await upload(this.execd, input, new Blob([stdin]), 0o600);
      const command = (stdin?.length ? `exec <${input} && rm ${input} && ` : "") + execScript(argv, { cwd });
      let stderr = Buffer.alloc(0);
      const onStderr: Sink = (chunk) => void (stderr = Buffer.concat([stderr, chunk]).subarray(-STDERR_BYTES));
      const sinks = { stdout: onStdout, stderr: onStderr };
      const exitCode = await runShell(this.execd, "/command", { command, envs: env }, sinks, signal);
      if (exitCode === undefined) throw signal?.reason;
      return { exitCode, stderr: stderr.toString() };
    });
  }

  async #bash(command: string, onOutput: Sink, signal: AbortSignal): Promise<Evaluation> {
    this.state.bash ??= (
      await this.execd.ask(v.object({ session_id: v.string() }), "POST /session", { cwd: WORKSPACE })
    ).session_id;
    const path = `/session/${encodeURIComponent(this.state.bash)}/run`;
    const exitCode = await runShell(this.execd, path, { command }, { stdout: onOutput, stderr: onOutput }, signal);
    // An interruption destroys the session.
    return { exitCode, stateLost: exitCode === undefined };
  }

  async #python(code: string, onOutput: Sink, signal: AbortSignal): Promise<Evaluation> {
    const context = { language: "python", cwd: WORKSPACE };
    this.state.python ??= (await this.execd.ask(v.object({ id: v.string() }), "POST /code/context", context)).id;
    const evaluation = await runPython(this.execd, this.state.python, code, onOutput, signal);
    // Deleting ends a kernel that ignored the interruption. It fails, harmlessly, for one that has died.
    if (evaluation.stateLost)
      await this.execd.send(`DELETE /code/contexts/${encodeURIComponent(this.state.python)}`).catch(() => {});
    return evaluation;
  }

  evaluate(language: Language, code: string, onOutput: Sink, signal: AbortSignal): Promise<Evaluation> {
    return this.#using(async () => {
      try {
        const evaluation = await (language === "bash"
          ? this.#bash(code, onOutput, signal)
          : this.#python(code, onOutput, signal));
        if (evaluation.stateLost) this.state[language] = undefined;
        return evaluation;
      } catch (error) {
        if (error === signal.reason) return { exitCode: undefined, stateLost: false };
        if (!(error instanceof Refusal && /context.not.found/i.test(error.message))) throw error;
        this.state[language] = undefined;
        throw new AthenaError("unavailable", `this did not run: ${language} had ended, and its state is lost.`);
      }
    });
  }

  async readFile(path: string, maxBytes: number, offset = 0): Promise<FilePart> {
    const { exitCode, stderr } = await this.exec(
      bash('[[ -f $1 && -r $1 ]] && stat -Lc %s -- "$1" >&2', absolute(path)),
    );
    if (exitCode !== 0) throw noSuchFile(path);
    const size = Number.parseInt(stderr, 10);
    if (offset >= size) return { bytes: new Uint8Array(), size };
    const headers = { range: `bytes=${offset}-${Math.min(size, offset + maxBytes) - 1}` };
    const route = `GET /files/download?path=${encodeURIComponent(absolute(path))}`;
    const { bytes } = await this.#using(async () =>
      readUpTo(await this.execd.send(route, undefined, { headers }), maxBytes),
    );
    return { bytes, size };
  }

  async keepAlive(): Promise<void> {
    if (this.ended) return;
    try {
      if (!(await this.lifecycle.renew())) this.ended = EXPIRED;
      const stale = await this.#using(() => refreshCopies(this.execd, this.state.shown, this.#copies));
      if (stale.length > 0) await this.exec(["rm", "-f", "--", ...stale]);
    } catch (error) {
      if (!this.ended) throw error;
    }
  }

  handle(): string {
    return JSON.stringify(this.state);
  }

  async stop(): Promise<void> {
    this.ended ??= "it was no longer needed";
    await this.lifecycle.delete();
  }
}
