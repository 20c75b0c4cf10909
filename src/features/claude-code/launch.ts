// One run of the program, in a sandbox of its own over the user's workspace.
import { HOUR } from "../../base/clock.ts";
import { AthenaError, messageOf, notFound } from "../../base/errors.ts";
import { siteOf } from "../../base/reach.ts";
import type { ToolContext, ToolResult } from "../../engine/tools/tool.ts";
import { type NetworkGuard, type Sandbox, WORKSPACE, workspaceOf } from "../../sandbox/sandbox.ts";
import { mayUse, reaches, type Scope } from "../../sandbox/scope.ts";
import { absolute } from "../../sandbox/scripts.ts";
import { Forwarder } from "./forwarder.ts";
import { conversationId, type Job } from "./jobs.ts";
import { Meter, ResponseMeter } from "./meter.ts";
import type { Needs } from "./needs.ts";
import { MAX_LAUNCH_MS, type Order, outputCheck, reachOfOrder } from "./order.ts";
import { asInput, commandLine, environment, FORWARD_PORT, programFile, runProgram, versionIn } from "./program.ts";
import { Progress } from "./progress.ts";
import { activity, eventReader, type ProgramEvent, type Result } from "./stream.ts";
import { CONFIG_DIR, restore } from "./transcripts.ts";
import { authenticationFault, judgeResult, limit, report, type Verdict } from "./verdict.ts";
import { volumeOf } from "./volumes.ts";

/** A fresh launch keeps its conversation here, so that it is gone with the sandbox. */
const FRESH_CONFIG_DIR = "/tmp/claude";
const MAX_REFUSED_TOLD = 10;

export class Launch {
  readonly #id: string;
  readonly #meter: Meter;
  readonly #notes = new Set<string>();
  readonly #refused = new Set<string>();
  readonly #halting = new AbortController();
  #halted: Verdict | undefined;
  /** The program has printed an event. */
  #began = false;
  #result: Result | undefined;
  /** With no forwarder, costs are counted from the API events that the program prints. This meters the current answer. */
  #echo: ResponseMeter | undefined;

  /** A fresh launch has no `job`. */
  constructor(
    private readonly needs: Needs,
    private readonly order: Order,
    private readonly context: ToolContext,
    private job: Job | undefined,
  ) {
    const { store, budget, jobs } = needs;
    const { user } = context;
    const pay = (model: string, usd: number, tokens: number): void =>
      store.db.transaction((tx) => {
        budget.charge(tx, user, { kind: "claude_code", model, tokens, costUsd: null, estimatedUsd: usd });
        if (job) jobs.addCost(tx, job, usd);
      });
    this.#id = job ? conversationId(job) : context.session.id;
    this.#meter = new Meter({ left: () => budget.left(user), pay }, order.max_budget_usd ?? Infinity);
  }

  /** It goes on after a stop, to save the conversation. */
  async run(): Promise<ToolResult> {
    const { store, budget } = this.needs;
    const spent = this.#meter.refusal;
    const verdict = spent
      ? limit(spent)
      : await this.#withVolume().catch((error) => this.#unfinished(messageOf(error)));
    if (this.#refused.size > 0)
      this.#notes.add(
        `It tried to use the internet, which is closed because this chat or the workspace holds text from outside. Ask me to send the job on with these sites: ${[...this.#refused].join(", ")}.`,
      );
    const warning =
      !this.context.signal.aborted && store.db.transaction((tx) => budget.takeWarning(tx, this.context.user));
    return report(verdict, this.#meter.usd, this.#result, [...this.#notes, warning || ""]);
  }

  #unfinished(text: string): Verdict {
    return this.#halted ?? { fault: this.#began ? "exit" : "launch", text };
  }

  #halt(verdict: Verdict): void {
    this.#halted ??= verdict;
    this.#halting.abort();
  }

  async #withVolume(): Promise<Verdict> {
    const { volumes, jobs } = this.needs;
    await volumes.acquire(this.#id, !this.job, this.context.signal);
    try {
      // Acquiring may have saved what a crash left.
      this.job &&= jobs.reread(this.job);
      return await this.#withSandbox();
    } finally {
      const why = await volumes.release(this.#id).then((saved) => !saved && "it left no transcript", messageOf);
      if (why && this.job && this.#began) this.#notes.add(`This part of the conversation is not saved: ${why}.`);
    }
  }

  /** A launch that starts clean keeps everything, as a command does: otherwise its first download would cut off the second. */
  #scope(): () => Scope {
    const { computers } = this.needs;
    const { user, session } = this.context;
    const approved = reachOfOrder(this.order, computers, user);
    const now = (): Scope => computers.scopeOf(session.id, approved);
    const atStart = now();
    return atStart.secrets === "all" ? () => atStart : now;
  }

  #guard(scope: () => Scope): NetworkGuard {
    const { secrets, taint } = this.needs.computers;
    const { user, session } = this.context;
    return {
      allows: (target) => reaches(scope(), target),
      onRefused: (target) => {
        if (this.#refused.size < MAX_REFUSED_TOLD) this.#refused.add(siteOf(target));
      },
      onConnect: () => taint.received(session.id),
      takeOver: async (target, route) => secrets?.takeOver(user, (name) => mayUse(scope(), name), target, route),
    };
  }

  async #withSandbox(): Promise<Verdict> {
    const { config, computers, volumes } = this.needs;
    const { backend, taint } = computers;
    const { user, session } = this.context;
    const { env, shown = [] } = (await computers.secrets?.furnish(user)) ?? {};
    taint.enter(session);
    const scope = this.#scope();
    const { online } = scope();
    if (!backend.guardsNetwork) {
      if (!online)
        throw new AthenaError("forbidden", "the internet is now closed for this chat; ask again to open it.");
      taint.received(session.id);
    }
    const onLimit = (reason: string): void => this.#halt(limit(reason));
    const socket = volumes.socketOf(this.#id);
    const forwarder = backend.guardsNetwork && new Forwarder(socket, { config, meter: this.#meter, online, onLimit });
    let sandbox: Sandbox | undefined;
    try {
      sandbox = await backend.start({
        volumes: [workspaceOf(user), ...(this.job ? [volumeOf(this.#id)] : [])],
        shown: [programFile(config), ...shown],
        env,
        forwards: forwarder ? [{ socket, port: FORWARD_PORT }] : [],
        network: this.#guard(scope),
      });
      volumes.track(this.#id, sandbox);
      return await this.#converse(sandbox, await this.#prepare(sandbox));
    } finally {
      await Promise.all([forwarder && forwarder.close(), sandbox?.stop()]);
      this.#echo?.end();
      // Another session may have tainted the workspace meanwhile.
      taint.enter(session);
    }
  }

  /** Checks all that can be checked for free, restores the conversation, and gives the folder to work in. */
  async #prepare(sandbox: Sandbox): Promise<string> {
    const { store, jobs, volumes } = this.needs;
    const { job } = this;
    const workdir = absolute(this.order.workdir ?? job?.workdir ?? WORKSPACE);
    const [version, folder] = await Promise.all([versionIn(sandbox), sandbox.exec(["test", "-d", workdir])]);
    if (folder.exitCode !== 0) throw notFound(`there is no folder ${workdir}; name another as workdir.`);
    if (!job) return workdir;
    if (job.hash && job.version && job.version !== version) {
      throw new AthenaError(
        "conflict",
        `version ${job.version} saved this conversation, and ${version} is installed. Send /jobs upgrade ${job.name} to carry it on with ${version}, or /jobs reset ${job.name} to start over, then ask again.`,
      );
    }
    if (job.hash) await restore(store.blobs, sandbox, job);
    store.db.transaction((tx) => {
      jobs.launched(tx, job, version, workdir);
      volumes.markAhead(tx, this.#id, job);
    });
    return workdir;
  }

  async #converse(sandbox: Sandbox, cwd: string): Promise<Verdict> {
    const { order, job, needs, context } = this;
    const check = await outputCheck(order);
    const progress = new Progress(needs, context);
    const conversation = job && { id: this.#id, exists: job.hash !== null };
    const deadline = setTimeout(() => this.#halt(limit(`it ran for ${MAX_LAUNCH_MS / HOUR} hours`)), MAX_LAUNCH_MS);
    try {
      const { exitCode, stderr } = await runProgram(sandbox, commandLine(order, this.#meter.cap, conversation), {
        cwd,
        stdin: asInput(order.prompt),
        env: environment(needs.config, needs.computers.backend.guardsNetwork, job ? CONFIG_DIR : FRESH_CONFIG_DIR),
        signal: AbortSignal.any([context.signal, this.#halting.signal]),
        onStdout: eventReader((event) => {
          this.#onEvent(event);
          const doing = activity(event);
          if (doing) progress.step(doing);
        }),
      });
      if (!this.#result) return this.#unfinished(`exit code ${exitCode}. ${stderr}`);
      return this.#halted ?? judgeResult(this.#result, check);
    } finally {
      clearTimeout(deadline);
      progress.end();
    }
  }

  #onEvent(event: ProgramEvent): void {
    this.#began = true;
    if (event.type === "result") {
      this.#result = event;
      this.#meter.raiseTo(event.total_cost_usd - (this.job?.cost_usd ?? 0));
    } else if (event.type === "system") {
      // The program would go on trying a refused credential for minutes.
      const refused = authenticationFault(event.error_status);
      if (refused) this.#halt(refused);
    } else if (event.type === "stream_event" && !this.needs.computers.backend.guardsNetwork) {
      if (event.event.type === "message_start") {
        const spent = this.#meter.refusal;
        if (spent) this.#halt(limit(spent));
        this.#echo?.end();
        this.#echo = new ResponseMeter(this.#meter.pay);
      }
      this.#echo?.take(event.event);
    }
  }
}
