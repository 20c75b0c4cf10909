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

/** How strongly a term bears on each candidate, from its own text or the nearest that has it. Both lists rise. */
function strengths(candidates: Float64Array, keys: readonly Key[]): Float64Array {
  const found = new Float64Array(candidates.length);
  let own = 0;
  for (const key of keys) {
    while ((candidates[own] ?? key) < key) own++;
    const weight = 1 / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * lengthOf(key)) / USUAL_LENGTH);
    for (let index = Math.max(0, own - REACH_BACK); index < own - REACH_BACK + REACH.length; index++) {
      const near = candidates[index];
      if (near === undefined || passageOf(near) !== passageOf(key)) continue;
      const reach = REACH[positionOf(near) - positionOf(key) + REACH_BACK] ?? 0;
      found[index] = Math.max(found[index] ?? 0, weight * reach);
    }
  }
  return found;
}

/** Each key once, in rising order. */
function union(terms: readonly Postings[]): Float64Array {
  const all = new Float64Array(terms.reduce((sum, { keys }) => sum + keys.length, 0));
  let size = 0;
  for (const { keys } of terms) {
    all.set(keys, size);
    size += keys.length;
  }
  size = 0;
  for (const key of all.sort()) if (size === 0 || key !== all[size - 1]) all[size++] = key;
  return all.subarray(0, size);
}

/** Only these become objects, since a common word has thousands of candidates. */
function best(candidates: Float64Array, scores: Float64Array, limit: number): Candidate[] {
  const top = scores.toSorted().subarray(-limit);
  const least = top[0] ?? 0;
  let ties = top.lastIndexOf(least) + 1;
  const chosen: Candidate[] = [];
  for (let index = scores.length - 1; index >= 0; index--) {
    const score = scores[index] ?? 0;
    if (score > least || (score === least && ties-- > 0)) chosen.push({ key: candidates[index] ?? 0, score });
  }
  return chosen.sort((a, b) => b.score - a.score);
}

/** The best of the messages that hold a term, and of equals the newest first. It needs no text. */
export function rank(scope: Scope, terms: readonly Postings[], limit: number): Candidate[] {
  const candidates = union(terms);
  const scores = new Float64Array(candidates.length);
  const passageScores = new Map<number, number>();
  for (const { keys, messages, passages } of terms) {
    const weight = rarity(messages, scope.messages);
    strengths(candidates, keys).forEach((frequency, index) => {
      scores[index] = (scores[index] ?? 0) + weight * saturated(frequency);
    });
    const passageWeight = PASSAGE_WEIGHT * rarity(passages, scope.passages.length);
    for (const [passage, held] of countByPassage(keys))
      passageScores.set(passage, (passageScores.get(passage) ?? 0) + passageWeight * saturated(held));
  }
  candidates.forEach((key, index) => {
    // Up to a point, a longer message has more to tell.
    const substance = Math.min(lengthOf(key), 2 * USUAL_LENGTH) ** 0.2;
    scores[index] = ((scores[index] ?? 0) + (passageScores.get(passageOf(key)) ?? 0)) * substance;
  });
  return best(candidates, scores, limit);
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
