import type { Row } from "../../store/transcript.ts";
import { actionsTaken, retryHint } from "./progress.ts";
import type { Turn } from "./turn.ts";

const REPEATS = 3;
/** Cycles of more steps than this are left to the step limit. */
const LONGEST_CYCLE = 3;

/** Each step since the user last spoke: its calls and their results. */
function steps(rows: readonly Row[]): string[][] {
  const found: string[][] = [];
  for (const { entry } of rows) {
    if (entry.role === "user") found.length = 0;
    else if (entry.role === "assistant" && entry.calls)
      found.push(entry.calls.flatMap((call) => [call.name, call.arguments]));
    else if (entry.role === "tool")
      found.at(-1)?.push(entry.content, ...(entry.images ?? []).map(({ size }) => String(size)));
  }
  return found;
}

function isGoingInCircles(rows: readonly Row[]): boolean {
  const all = steps(rows);
  for (let cycle = 1; cycle <= LONGEST_CYCLE && cycle * REPEATS <= all.length; cycle++) {
    const recent = all.slice(-cycle * REPEATS);
    if (recent.every((step, index) => Bun.deepEquals(step, recent[index % cycle]))) return true;
  }
  return false;
}

/** Small models tend to call again instead of answering, and one note from the host usually gets them out of it. */
export function isRepeatingCall(rows: readonly Row[]): boolean {
  if (rows.findLast(({ entry }) => entry.role !== "marker" || entry.type === "note")?.entry.role !== "tool")
    return false;
  const [before, last] = steps(rows).slice(-2);
  return last !== undefined && Bun.deepEquals(before, last);
}

/** What to tell the user, if the run must end here: why, what was done, and how to go on. */
export function limitReached({ core, session, rows, modelCalls }: Turn): string | undefined {
  const maxSteps = core.config.ATHENA_MAX_STEPS;
  if (isGoingInCircles(rows)) {
    return `I stopped because I was repeating the same calls with the same results. ${actionsTaken(rows)} Tell me what to try instead.`;
  }
  if (modelCalls >= maxSteps)
    return `I stopped at the limit of ${maxSteps} steps. ${actionsTaken(rows)}${retryHint(session)}`;
  return undefined;
}
