// The host's end of init.sh: one bubblewrap process, and the programs that it starts on request.

import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { Subprocess } from "bun";
import * as v from "valibot";
import { unlessAborted } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import { linesOf } from "../../base/lines.ts";
import { excerpt } from "../../base/text.ts";
import type { Exit } from "../sandbox.ts";
import { hasEnded } from "../scripts.ts";
import { ProcessTable } from "./process-table.ts";

const MAX_REPORT_CHARS = 4096;
const Info = v.object({ "child-pid": v.number() });

export interface Program {
  /** As the sandbox numbers it. */
  pid: number;
  /** Its stdin and stdout. */
  connection: Socket;
  /** Rejects if the sandbox ends first. */
  exited: Promise<Exit>;
}

export class Init {
  /** Aborts, with the error that later calls get, once the sandbox has ended. */
  readonly #life = new AbortController();
  readonly #awaited = new Map<string, (words: string[]) => void>();
  readonly #connections = new Set<Socket>();
  readonly #bwrap: Subprocess<"pipe", "pipe", "pipe">;
  #launches = 0;
  ended: string | undefined;
  /** Resolves once it takes orders. */
  readonly processes: Promise<ProcessTable>;
  readonly gone: Promise<void>;

  /** `command` must have bubblewrap write its `--info-fd` to the file `info` in `folder`, given as descriptor 3. */
  constructor(
    command: string[],
    private readonly folder: string,
    infoDescriptor: number,
  ) {
    // With any environment at all, it would be readable inside.
    this.#bwrap = Bun.spawn(command, { env: {}, cwd: "/", stdio: ["pipe", "pipe", "pipe", infoDescriptor] });
    this.gone = this.#bwrap.exited.then(() => this.stop("its first process ended"));
    this.processes = this.#ready();
    void this.#readReports();
  }

  async #ready(): Promise<ProcessTable> {
    try {
      await this.#report("init ready");
    } catch {
      const said = excerpt(await this.#bwrap.stderr.text(), 300);
      throw new AthenaError("unavailable", `the sandbox did not start (${said}). \`athena doctor\` says what to do.`);
    }
    const info = v.parse(Info, await Bun.file(join(this.folder, "info")).json());
    const table = new ProcessTable(info["child-pid"]);
    void this.gone.then(() => table.close());
    return table;
  }

  async #readReports(): Promise<void> {
    for await (const line of linesOf(this.#bwrap.stdout, MAX_REPORT_CHARS)) {
      const [subject, event, ...words] = line.split(" ");
      this.#awaited.get(`${subject} ${event}`)?.(words);
    }
  }

  #report(key: string): Promise<string[]> {
    const reported = new Promise<string[]>((resolve) => this.#awaited.set(key, resolve));
    return unlessAborted(reported, this.#life.signal).finally(() => this.#awaited.delete(key));
  }

  #order(line: string): void {
    if (this.ended) return;
    // A broken pipe means that the sandbox has ended, which `gone` reports.
    Promise.try(() => this.#bwrap.stdin.write(`${line}\n`))
      .then(() => this.#bwrap.stdin.flush())
      .catch(() => {});
  }

  /** Starts a shell script. The sandbox connects to the host, so the host opens no path that the sandbox could replace. */
  async launch(script: string): Promise<Program> {
    this.#life.signal.throwIfAborted();
    const name = String(++this.#launches);
    const server = createServer({ allowHalfOpen: true });
    const connected = new Promise<Socket>((resolve, reject) => {
      server.on("error", reject).on("connection", (connection) => {
        this.#connections.add(connection);
        connection.on("error", () => connection.destroy()).on("close", () => this.#connections.delete(connection));
        resolve(connection);
      });
    });
    server.maxConnections = 1;
    server.listen(join(this.folder, name), () => this.#order(`launch ${name}`));
    const exited = this.#report(`${name} exited`).then(([code, said = ""]) => ({
      exitCode: Number(code),
      stderr: Buffer.from(said, "base64").toString(),
    }));
    try {
      const started = await Promise.race([Promise.all([connected, this.#report(`${name} started`)]), exited]);
      if (!Array.isArray(started))
        throw new AthenaError("unavailable", `the sandbox cannot start a program: ${started.stderr}`);
      const [connection, [pid]] = started;
      connection.write(`${script}\0`);
      return { pid: Number(pid), connection, exited };
    } finally {
      server.close();
    }
  }

  /** A negative number is a process group. */
  signal(name: "USR1" | "INT" | "KILL", pids: readonly number[]): void {
    if (pids.length > 0) this.#order(`kill -${name} -- ${pids.join(" ")}`);
  }

  /** Kills a program and all that it started. */
  async kill({ pid }: Program): Promise<void> {
    this.signal("KILL", [-pid, ...(await this.processes).descendants(pid)]);
  }

  /** Ends every process inside. The first reason given stands. */
  stop(reason: string): void {
    this.ended ??= reason;
    this.#life.abort(hasEnded(this.ended));
    this.#bwrap.kill("SIGKILL");
    for (const connection of this.#connections) connection.destroy();
  }
}
