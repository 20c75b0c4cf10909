// One program's round: the same phases, in the same order, for each.

import { defer, tempDir } from "../../test/support/cleanup.ts";
import { freePort } from "../../test/support/ports.ts";
import type { Client, Contestant } from "./contestants.ts";
import { type InstantModel, LAST_WORD, TOOL_PROMPT } from "./instant-model.ts";
import { cpuMs, median, residentMiB, timings } from "./measure.ts";

const TURNS_PER_SESSION = 5;
const WARM_UP_TURNS = 500;
const TURNS = 1500;
const CONCURRENT_SESSIONS = 32;
const LONG_SESSION_MESSAGES = 2000;
const LONG_SESSION_TURNS = 200;
/** CPU is read after this wait, so that it includes work put off until after the reply. */
const SETTLE_MS = 1200;
const SENTENCE = "Here is an ordinary message about the day, with a plan for dinner and a question about the train.";

export type Figures = Record<
  | "startMs"
  | "idleMiB"
  | "privateMiB"
  | "plainCpu"
  | "plainMs"
  | "toolCpu"
  | "toolMs"
  | "concurrentCpu"
  | "longCpu"
  | "longMs"
  | "loadedMiB",
  number
>;

export async function start(
  contestant: Contestant,
  home: string,
  modelUrl: string,
): Promise<{ child: Bun.Subprocess; url: string; ms: number }> {
  const port = freePort();
  const url = `http://127.0.0.1:${port}`;
  const { command, env } = contestant.launch({ home, port, modelUrl });
  const began = performance.now();
  const child = Bun.spawn(command, { env, cwd: home, stdio: ["ignore", "ignore", "ignore"] });
  defer(() => stop(child));
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error(`${contestant.name} exited with ${child.exitCode}`);
    await Bun.sleep(1);
  }
  return { child, url, ms: performance.now() - began };
}

export async function stop(child: Bun.Subprocess): Promise<void> {
  child.kill();
  await child.exited;
}

async function checkedTurn(client: Client, session: string, text: string): Promise<void> {
  const streamed = await client.turn(session, text);
  if (!streamed.includes(LAST_WORD)) throw new Error(`a turn failed: ${streamed.slice(0, 500)}`);
}

/** Each turn's latency. Making the sessions is not in the latency, but it is in the CPU time. */
async function shortSessions(client: Client, turns: number, text: string): Promise<number[]> {
  const taken: number[] = [];
  while (taken.length < turns) {
    const session = await client.newSession();
    taken.push(...(await timings(TURNS_PER_SESSION, (index) => checkedTurn(client, session, `${text} ${index}`))));
  }
  return taken;
}

interface Cost {
  cpu: number;
  ms: number;
}

async function costPerTurn(pid: number, work: () => Promise<number[]>): Promise<Cost> {
  const before = cpuMs(pid);
  const taken = await work();
  await Bun.sleep(SETTLE_MS);
  return { cpu: (cpuMs(pid) - before) / taken.length, ms: median(taken) };
}

/** Only the first phase of a round. */
export async function plainRound(contestant: Contestant, model: InstantModel): Promise<Cost> {
  const home = tempDir();
  const { child, url } = await start(contestant, home, model.url);
  const client = await contestant.connect(url, home);
  await costPerTurn(child.pid, () => shortSessions(client, WARM_UP_TURNS, SENTENCE));
  const cost = await costPerTurn(child.pid, () => shortSessions(client, TURNS, SENTENCE));
  await stop(child);
  return cost;
}

/** As after a reboot. The kernel maps a file that was just written in larger pieces, which would count as memory. */
function forgetPages(program: string): void {
  Bun.spawnSync(["sync", program]);
  Bun.spawnSync(["dd", `if=${program}`, "iflag=nocache", "count=0"]);
}

export async function round(contestant: Contestant, model: InstantModel): Promise<Figures> {
  const home = tempDir();
  const scaled = (turns: number): number => Math.ceil(turns * contestant.scale);
  model.tool = contestant.tool;

  // The first start makes the database, and is not counted.
  let running = await start(contestant, home, model.url);
  await stop(running.child);
  forgetPages(contestant.launch({ home, port: 0, modelUrl: model.url }).command[0] ?? "");
  running = await start(contestant, home, model.url);
  const starts: number[] = [];
  while (starts.length < scaled(7)) {
    await stop(running.child);
    running = await start(contestant, home, model.url);
    starts.push(running.ms);
  }
  const { pid } = running.child;
  await Bun.sleep(SETTLE_MS);
  const [idleMiB, privateMiB] = [residentMiB(pid), residentMiB(pid, "RssAnon")];
  const client = await contestant.connect(running.url, home);
  const phase = (work: () => Promise<number[]>): Promise<Cost> => costPerTurn(pid, work);

  await phase(() => shortSessions(client, scaled(WARM_UP_TURNS), SENTENCE));
  const plain = await phase(() => shortSessions(client, scaled(TURNS), SENTENCE));
  const callsBefore = model.toolCalls;
  const tool = await phase(() => shortSessions(client, scaled(TURNS), TOOL_PROMPT));
  if (model.toolCalls - callsBefore !== scaled(TURNS))
    throw new Error(`${contestant.name} did not make one tool call a turn`);
  const concurrent = await phase(async () => {
    const workers = Array.from({ length: CONCURRENT_SESSIONS }, () =>
      shortSessions(client, scaled((2 * TURNS) / CONCURRENT_SESSIONS), SENTENCE),
    );
    return (await Promise.all(workers)).flat();
  });
  const loadedMiB = residentMiB(pid);

  const session = await client.newSession();
  const longTurns = (turns: number): Promise<number[]> =>
    timings(turns, (index) => checkedTurn(client, session, `${SENTENCE} ${index}`));
  await phase(() => longTurns(LONG_SESSION_MESSAGES / 2));
  const long = await phase(() => longTurns(Math.max(10, scaled(LONG_SESSION_TURNS))));
  if (JSON.parse(model.lastRequest).messages.length < LONG_SESSION_MESSAGES)
    throw new Error(`${contestant.name} did not send the whole session`);
  await stop(running.child);

  return {
    startMs: median(starts),
    idleMiB,
    privateMiB,
    plainCpu: plain.cpu,
    plainMs: plain.ms,
    toolCpu: tool.cpu,
    toolMs: tool.ms,
    concurrentCpu: concurrent.cpu,
    longCpu: long.cpu,
    longMs: long.ms,
    loadedMiB,
  };
}
