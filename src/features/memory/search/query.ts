// From whatever was typed to FTS5 expressions. Only letters, digits and symbols get through, each inside quotes.
import { head } from "../../../base/text.ts";
import { shortDeclension, shortNoun, withoutArticle } from "./affixes.ts";
import { formsOf, STOP_WORDS } from "./english.ts";
import { isAscii, isUnspaced, respellings, termsOfWord, wordsOf } from "./terms.ts";

const MAX_QUERY_BYTES = 4096;
/** An unspaced script has one or two for each character, and a question often names its subject last. */
const MAX_TERMS = 128;
/** A shorter beginning would match too much. */
const MIN_STEM = 4;

export interface Term {
  text: string;
  expression: string;
  /** What to try if nothing matches: the word may be unfinished. */
  fallback?: string;
}

export interface Query {
  text: string;
  /** Every word in order, for telling an exact phrase. */
  words: string[];
  terms: Term[];
}

/** The pairs of characters in a run. Unless it is one word, its Han characters too, as each may be a word, such as 猫. */
function unspacedTerms(run: string): Term[] {
  const isOneWord = /^\p{sc=Han}{2}$/u.test(run);
  const noun = shortNoun(run) ?? run;
  const stands = (term: string): boolean =>
    Array.from(term).length > 1 || term === noun || (!isOneWord && /\p{sc=Han}/u.test(term));
  return termsOfWord(run)
    .filter(stands)
    .map((text) => ({ text, expression: `"${text}"` }));
}

function isLongWord(text: string): boolean {
  return text.length >= MIN_STEM && /^[\p{L}\p{M}]+$/u.test(text);
}

/** There is no stemmer for other alphabets, so there the ending is left open. */
function foreignForms(word: string): string[] {
  const declined = shortDeclension(word);
  if (declined) return declined.map((form) => `"${form}"`);
  const { bare, prefixes } = withoutArticle(word);
  const stem = Array.from(bare).slice(0, Math.max(MIN_STEM, bare.length - 2));
  return prefixes.map((prefix) => `"${prefix}${stem.join("")}"${isLongWord(prefix + bare) ? "*" : ""}`);
}

function termsFor(word: string): Term[] {
  if (isUnspaced(word)) return unspacedTerms(word);
  const [text = word] = termsOfWord(word);
  const forms = isAscii(text) ? formsOf(text).map((form) => `"${form}"`) : foreignForms(text);
  const fallback = isAscii(text) && isLongWord(text) ? `"${text}"*` : undefined;
  return [{ text, expression: `(${forms.join(" OR ")})`, fallback }];
}

export function parseQuery(typed: string): Query {
  const text = head(typed, MAX_QUERY_BYTES);
  const words = wordsOf(text);
  const telling = [...words, ...respellings(text)].filter((word) => !STOP_WORDS.has(word));
  const terms = (telling.length > 0 ? telling : words).flatMap(termsFor);
  const distinct = new Map(terms.map((term) => [term.expression, term]));
  return { text, words, terms: [...distinct.values()].slice(0, MAX_TERMS) };
}
