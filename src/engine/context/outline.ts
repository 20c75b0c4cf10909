import type { Marker } from "../../store/entries.ts";
import type { Row } from "../../store/transcript.ts";

type Of<Type extends Marker["type"]> = Extract<Marker, { type: Type }> & { seq: number };

/** Guesses at a large server's tools must not pile up in a chat that lasts, so the oldest give way. */
const MAX_SINGLE_TOOLS = 40;
const SINGLE_TOOL = "tool ";

/** Stands among the opened features for one tool that was opened by itself. */
export function keyOf({ name }: { name: string }): string {
  return SINGLE_TOOL + name;
}

/** Something that the host tells the model. */
export function note(topic: string, content: string): Marker {
  return { role: "marker", type: "note", topic, content };
}

/** Leaves the rows from `from` up to, but not including, `end` out of later requests. */
export function skipping(from: number, end: number): Marker {
  return { role: "marker", type: "skipped", from, to: end - 1 };
}

export function changesEarlierRows(marker: Marker): boolean {
  return (
    marker.type === "skipped" ||
    marker.type === "summary" ||
    marker.type === "clipped" ||
    marker.type === "dropped" ||
    (marker.type === "note" && marker.pinned === true)
  );
}

/** What a session's markers add up to: which rows the model is sent, how much of each, and with which tools. */
export class Outline {
  summary: Of<"summary"> | undefined;
  readonly pinned = new Map<string, Of<"note">>();
  /** The keys of the opened features and tools, the most recently opened last. */
  readonly opened = new Set<string>();
  readonly setAside = new Set<string>();
  /** The rows before each of these `seq`s are sent without their reasoning, or their images. */
  readonly dropped = { reasoning: -1, images: -1 };
  /** The last marker that changed earlier rows. Token counts from before it no longer hold. */
  changedAt = -1;
  readonly #skipped: Of<"skipped">[] = [];
  readonly #clipped: Of<"clipped">[] = [];
  readonly #notes: Of<"note">[] = [];

  constructor(rows: readonly Row[]) {
    for (const { seq, entry } of rows) if (entry.role === "marker") this.apply(seq, entry);
  }

  apply(seq: number, marker: Marker): void {
    if (changesEarlierRows(marker)) this.changedAt = seq;
    if (marker.type === "summary") this.summary = { ...marker, seq };
    else if (marker.type === "skipped") this.#skipped.push({ ...marker, seq });
    else if (marker.type === "clipped") this.#clipped.push({ ...marker, seq });
    else if (marker.type === "opened") this.#open(marker.feature);
    else if (marker.type === "set_aside") this.setAside.add(marker.tool);
    else if (marker.type === "dropped") this.dropped[marker.part] = seq;
    else if (marker.type === "note" && marker.pinned) this.pinned.set(marker.topic, { ...marker, seq });
    else if (marker.type === "note") this.#notes.push({ ...marker, seq });
  }

  /** The newest note on a topic that was not left out with its turn. */
  lastNote(topic: string): Of<"note"> | undefined {
    const pinned = this.pinned.get(topic);
    const later = this.#notes.findLast((each) => each.topic === topic && !this.skips(each.seq));
    return later && later.seq > (pinned?.seq ?? -1) ? later : pinned;
  }

  /** How many tokens each text of a row may take. */
  allowance(seq: number): number {
    return this.#clipped.reduce(
      (least, { through, tokens }) => (seq <= through ? Math.min(least, tokens) : least),
      Infinity,
    );
  }

  #open(feature: string): void {
    this.opened.delete(feature);
    this.opened.add(feature);
    const singles = [...this.opened].filter((key) => key.startsWith(SINGLE_TOOL));
    for (const key of singles.slice(0, -MAX_SINGLE_TOOLS)) this.opened.delete(key);
  }

  /** The first row that the summary does not stand in for. */
  get firstSeq(): number {
    return (this.summary?.through ?? -1) + 1;
  }

  skips(seq: number): boolean {
    return this.#skipped.some(({ from, to }) => seq >= from && seq <= to);
  }

  /** What was posted to the session in the middle of a skipped turn is no part of that turn, and stays. */
  shows({ seq, runId }: Pick<Row, "seq" | "runId">): boolean {
    return seq >= this.firstSeq && (runId === null || !this.skips(seq));
  }
}
