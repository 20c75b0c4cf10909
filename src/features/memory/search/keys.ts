// A message's rowid in the index packs, from the top: its user, its passage, its place there, and its length.
// Each user's rows are therefore one range, and a list of rowids is enough to rank by, with no further look-up.

export const PASSAGE_SIZE = 64;
const LENGTH_CLASSES = 32;
const KEYS_PER_PASSAGE = PASSAGE_SIZE * LENGTH_CLASSES;
const KEYS_PER_USER = 2n ** 40n;

/** A rowid without its user, which fits in a number. */
export type Key = number;

export function keyOf(passage: number, place: number, terms: number): Key {
  const lengthClass = Math.min(LENGTH_CLASSES - 1, Math.round(2 * Math.log2(terms + 1)));
  return passage * KEYS_PER_PASSAGE + place * LENGTH_CLASSES + lengthClass;
}

export function rowidOf(userId: number, key: Key): bigint {
  return BigInt(userId) * KEYS_PER_USER + BigInt(key);
}

/** The lowest and highest rowid that a user's messages in these passages can have. */
export function rowidRange(userId: number, firstPassage: number, lastPassage: number): [bigint, bigint] {
  return [rowidOf(userId, keyOf(firstPassage, 0, 0)), rowidOf(userId, keyOf(lastPassage + 1, 0, 0) - 1)];
}

export function passageOf(key: Key): number {
  return Math.floor(key / KEYS_PER_PASSAGE);
}

/** Neighbours in a conversation differ by one. */
export function positionOf(key: Key): number {
  return Math.floor(key / LENGTH_CLASSES);
}

/** About how many terms the message has. */
export function lengthOf(key: Key): number {
  return 2 ** ((key % LENGTH_CLASSES) / 2) - 1;
}

export function countByPassage(keys: readonly Key[]): Map<number, number> {
  const counts = new Map<number, number>();
  for (const key of keys) counts.set(passageOf(key), (counts.get(passageOf(key)) ?? 0) + 1);
  return counts;
}
