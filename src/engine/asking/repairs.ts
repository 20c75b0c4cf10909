// What to take out of a request that the provider will not accept, so that no session is broken for good.
// A repair is tried as if its markers were in the transcript, and they are appended only if it works.
import type { ModelError } from "../../model/errors.ts";
import type { Marker } from "../../store/entries.ts";
import { note, skipping } from "../context/outline.ts";
import type { Turn } from "../run/turn.ts";
import type { Tool } from "../tools/tool.ts";

/** Providers name the tool, give its place in the list, or do neither. */
function toolsAtFault({ detail }: ModelError, offered: readonly Tool[]): Tool[] {
  const foreign = offered.filter((tool) => tool.foreignSchema !== undefined);
  const words = new Set(detail.split(/[^\w-]+/));
  const index = /function_declarations\[(\d+)\]/.exec(detail)?.[1] ?? /tools[[.](\d+)/.exec(detail)?.[1];
  const named = foreign.filter((tool) => words.has(tool.name) || tool === offered[Number(index)]);
  return named.length > 0 ? named : foreign;
}

/** Leaves out ever more of the earlier turns, newest first, and in the end the summary too. */
function* withoutHistory(turn: Turn): Generator<Marker[]> {
  const { core, run, session } = turn;
  const earlier = core.contexts
    .shownRows(session)
    .filter(({ seq, runId, entry }) => seq < run.firstSeq && runId !== null && entry.role !== "marker");
  const starts = earlier.filter(({ runId }, index) => runId !== earlier[index - 1]?.runId).map(({ seq }) => seq);
  for (let turns = 1; turns < starts.length * 2; turns *= 2)
    yield [skipping(starts.at(-Math.min(turns, starts.length)) ?? 0, run.firstSeq)];
  const through = Math.max(run.firstSeq - 1, turn.context.outline.firstSeq - 1);
  const content = "The earlier conversation is left out, because the provider refused it.";
  yield [{ role: "marker", type: "summary", through, content }];
}

export interface Repair {
  markers: Marker[];
  /** What the user is told if it works. */
  notice?: string;
}

/** The repairs worth trying after this error, in order. */
export function* repairsFor(error: ModelError, turn: Turn, offered: readonly Tool[]): Generator<Repair> {
  const { fault } = error;
  const vague = fault === "refused" || fault === "overflow" || fault === "unexplained";
  if (fault === "reasoning") yield { markers: [{ role: "marker", type: "dropped", part: "reasoning" }] };
  if ((fault === "images" || vague) && turn.context.imagesOf(turn.run.id).length > 0) {
    const unseen = note("repair", "You could not be shown the image. Say so if it matters.");
    yield { markers: [{ role: "marker", type: "dropped", part: "images" }, unseen] };
  }
  const mayBeTools = fault === "tool_schema" || fault === "unexplained";
  const names = mayBeTools ? toolsAtFault(error, offered).map(({ name }) => name) : [];
  if (names.length > 0) {
    const notice = `The provider refused the definition of ${names.join(", ")}, so this session goes on without it.`;
    const setAside = names.map((tool): Marker => ({ role: "marker", type: "set_aside", tool }));
    yield { markers: [...setAside, note("repair", notice)], notice };
  }
  // The last turn was left out and this one is refused as well, so the cause may lie further back.
  const previous = turn.core.store.runs.turns(turn.run.sessionId, 2)[1];
  if (previous && turn.core.store.runs.failure(previous.run_id)?.kind === "refused") {
    const notice =
      "The provider refused part of the earlier conversation, so I no longer see that part. It is still in the transcript.";
    for (const markers of withoutHistory(turn)) yield { markers, notice };
  }
}

/** Whether the request itself may be at fault, so that a different one could work. */
export function isRefusal({ fault }: ModelError): boolean {
  return ["refused", "overflow", "reasoning", "images", "tool_schema", "unexplained"].includes(fault);
}
