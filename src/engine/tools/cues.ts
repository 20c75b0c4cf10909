// Tells what a message is about from its words alone, at no cost that a turn would feel.
import type { UserEntry } from "../../store/entries.ts";
import type { Row } from "../../store/transcript.ts";

/** A request stands at the start or the end of a long message, around what was pasted. */
const EDGE_CHARACTERS = 400;
const OPENING_LETTERS = 3;
/** Scripts without spaces give a word for each character, so that a cue in one of them is a phrase. */
const WORD = /[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]|\d+|[^\P{L}\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]+|[#*]/gu;

/** In lower case and without accents. Every number is `#`. */
function wordsIn(text: string): string[] {
  const plain = text.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "").replace(/\d+/g, "#");
  return plain.match(WORD) ?? [];
}

export interface Gist {
  /** A message's words, with a space on both sides of each. */
  words: string;
  /** How they begin, by which a cue finds the few of its phrases that are worth looking for. */
  openings: string[];
}

/** A word with its space, or its first letters. */
function openingOf(phrase: string): string {
  const end = phrase.indexOf(" ") + 1;
  return phrase.slice(0, Math.min(end || OPENING_LETTERS, OPENING_LETTERS));
}

/** A forward or a quote is left out: someone else's text opens nothing. A file counts as "attached" and its type. */
export function gistOf({ content, attachments = [] }: Pick<UserEntry, "content" | "attachments">): Gist {
  const isLong = content.length > 2 * EDGE_CHARACTERS;
  const text = isLong ? `${content.slice(0, EDGE_CHARACTERS)} ${content.slice(-EDGE_CHARACTERS)}` : content;
  const said = [text.replace(/[#*]/g, " "), ...attachments.map(({ mime }) => `attached ${mime}`)];
  const words = wordsIn(said.join(" "));
  return { words: ` ${words.join(" ")} `, openings: [...new Set(words.map((word) => openingOf(`${word} `)))] };
}

/** Of the messages among a run's rows that the model has yet to see. */
export function newGists(rows: readonly Row[]): Gist[] {
  const unseen = rows.slice(rows.findLastIndex(({ entry }) => entry.role === "assistant") + 1);
  return unseen.flatMap(({ entry }) => (entry.role === "user" ? gistOf(entry) : []));
}

export type Cue = (gist: Gist) => boolean;

/** Looks for any of these words and phrases, which commas separate. `#` is a number, and a last `*` any ending after three letters. */
export function cues(list: string): Cue {
  let byOpening: Map<string, string[]> | undefined;
  const compile = (): Map<string, string[]> => {
    const phrases = list.split(",").map((phrase) => ` ${wordsIn(phrase).join(" ")} `.replace(/ ?\* $/, ""));
    return Map.groupBy(phrases, (phrase) => openingOf(phrase.slice(1)));
  };
  return ({ words, openings }) =>
    openings.some((opening) => (byOpening ??= compile()).get(opening)?.some((phrase) => words.includes(phrase)));
}

/** These say nothing of a subject, whether in a request or in a tool's name. */
const COMMON = new Set(
  `about add after all also and any are ask been before but call can could create current data delete did does done each
  find for from get give given good has have hello her here him his how info into its just let like list look make many
  may mcp more much need new not now off one only other our out please read remove result return run say search see
  server set she should show some specific tell than thank that the their them then there these they thing thi time today
  tool update use used user using want was way were what when where whether which who why will with would write yes you
  your`.split(/\s+/),
);

function subjectsAmong(words: readonly string[]): Set<string> {
  const singular = (word: string): string => word.replace(/(?<=..)ies$/, "y").replace(/(?<=..[^s])s$/, "");
  const isTelling = (word: string): boolean => (word.length > 2 || word > "\u0e00") && !COMMON.has(word);
  return new Set(words.filter(isTelling).map(singular).filter(isTelling));
}

function subjectsOf(text: string): Set<string> {
  return subjectsAmong(wordsIn(text.replace(/(?<=[a-z])(?=[A-Z])/g, " ")));
}

interface Described {
  name: string;
  description: string;
}

const WEIGHT = { name: 2, description: 1 };
/** Among more things than this, some description has almost any word, so one such word is not enough. */
const FEW = 10;

/** For things that others have named and described. Gives those that a message may be about, the likeliest first. */
export function rankerOf<Thing extends Described>(things: readonly Thing[]): (gist: Gist) => Thing[] {
  const index = new Map<string, Map<Thing, number>>();
  for (const thing of things)
    for (const part of ["description", "name"] as const)
      for (const word of subjectsOf(thing[part]))
        index.getOrInsertComputed(word, () => new Map()).set(thing, WEIGHT[part]);
  return ({ words }) => {
    const scores = new Map<Thing, number>();
    for (const word of subjectsAmong(words.split(" ")))
      for (const [thing, weight] of index.get(word) ?? []) scores.set(thing, (scores.get(thing) ?? 0) + weight);
    return [...scores]
      .filter(([, score]) => things.length <= FEW || score > WEIGHT.description)
      .sort(([, a], [, b]) => b - a)
      .map(([thing]) => thing);
  };
}

/** The cue of another program's tools: all of them if the message is about any, the likeliest first. */
export function foreignCue<Tool extends Described>(program: Described, tools: readonly Tool[]): (gist: Gist) => Tool[] {
  const [rankProgram, rankTools] = [rankerOf([program]), rankerOf(tools)];
  return (gist) => {
    const likely = rankTools(gist);
    return likely.length > 0 || rankProgram(gist).length > 0 ? [...new Set([...likely, ...tools])] : [];
  };
}
