// BM25, adapted to conversation: a message is about what is said around it too, and "yes, last Tuesday" only so.
import { ASKS_WHEN, FIRST_PERSON, NAMES_A_TIME } from "./english.ts";
import { countByPassage, type Key, lengthOf, passageOf, positionOf } from "./keys.ts";
import type { Postings, Scope } from "./postings.ts";
import type { Query } from "./query.ts";
import { wordsOf } from "./terms.ts";

const SATURATION = 1.2;
const USUAL_LENGTH = 30;
const LENGTH_EFFECT = 0.5;
/** What a term counts for in the messages from two before its own to four after. Replies take up its subject. */
const REACH = [0.25, 0.5, 1, 0.7, 0.5, 0.25, 0.25];
const REACH_BACK = REACH.indexOf(1);
const PASSAGE_WEIGHT = 0.7;
/** It opens with who speaks, or what it is about: "Dentist: Tuesday at 3". */
const LABELLED = /^[^\s:]{1,32}:\s/;

export interface Candidate {
  key: Key;
  score: number;
}

function rarity(holding: number, all: number): number {
  return Math.log(1 + (Math.max(0, all - holding) + 0.5) / (holding + 0.5));
}

function saturated(frequency: number): number {
  return (frequency * (SATURATION + 1)) / (frequency + SATURATION);
}

/** How strongly a term bears on each candidate, from its own text or a neighbour's. `candidates` are by position. */
function strengths(keys: readonly Key[], candidates: ReadonlyMap<number, Candidate>): Map<Candidate, number> {
  const found = new Map<Candidate, number>();
  for (const key of keys) {
    const weight = 1 / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * lengthOf(key)) / USUAL_LENGTH);
    for (const [index, reach] of REACH.entries()) {
      const near = candidates.get(positionOf(key) + index - REACH_BACK);
      if (near && passageOf(near.key) === passageOf(key))
        found.set(near, Math.max(found.get(near) ?? 0, weight * reach));
    }
  }
  return found;
}

/** The best of the messages that hold a term, and of equals the newest first. It needs no text. */
export function rank(scope: Scope, terms: readonly Postings[], limit: number): Candidate[] {
  const candidates = new Map(terms.flatMap(({ keys }) => keys).map((key) => [positionOf(key), { key, score: 0 }]));
  const passageScores = new Map<number, number>();
  for (const { keys, messages, passages } of terms) {
    const weight = rarity(messages, scope.messages);
    for (const [candidate, strength] of strengths(keys, candidates)) candidate.score += weight * saturated(strength);
    const passageWeight = PASSAGE_WEIGHT * rarity(passages, scope.passages.length);
    for (const [passage, held] of countByPassage(keys))
      passageScores.set(passage, (passageScores.get(passage) ?? 0) + passageWeight * saturated(held));
  }
  const scored = Array.from(candidates.values(), ({ key, score }) => {
    // Up to a point, a longer message has more to tell.
    const substance = Math.min(lengthOf(key), 2 * USUAL_LENGTH) ** 0.2;
    return { key, score: (score + (passageScores.get(passageOf(key)) ?? 0)) * substance };
  });
  return scored.sort((a, b) => b.score - a.score || b.key - a.key).slice(0, limit);
}

/** What a message's wording adds to its score, as a factor. */
export function wordingFactor(query: Query, text: string): number {
  const words = wordsOf(text);
  const signs: Array<[shown: boolean, factor: number]> = [
    [query.words.length > 1 && ` ${words.join(" ")} `.includes(` ${query.words.join(" ")} `), 2],
    [LABELLED.test(text) && query.terms.some((term) => term.text === words[0]), 1.75],
    [ASKS_WHEN.test(query.text) && NAMES_A_TIME.test(text), 1.3],
    [FIRST_PERSON.test(text), 1.1],
    [/[?？]\s*$/.test(text), 0.85],
  ];
  return signs.reduce((product, [shown, factor]) => (shown ? product * factor : product), 1);
}
