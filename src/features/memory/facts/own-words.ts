// Finds the user's own sentence for a fact. The model only points at it, so outside text can add no word and drop none.
import type { Store } from "../../../store/index.ts";
import type { Session } from "../../../store/sessions.ts";
import { STOP_WORDS } from "../search/english.ts";
import { termsOf } from "../search/terms.ts";
import { MAX_FACT_BYTES } from "./facts.ts";

/** A longer message is likely to be a paste. */
const MAX_MESSAGE_LENGTH = 2000;
const QUOTED = "\ufffc";
/** A page could otherwise have "Read" and its own address remembered, and so be read in every chat. */
const NOT_A_FACT = new RegExp(`${QUOTED}|://|www\\.|\\.\\p{L}+/`, "iu");
const QUOTED_BLOCK = /^ *>>>[^]*|^ *>.*|```[^]*?(?:```|(?![^]))/gm;
/** A quotation that is never closed runs to the end. */
const QUOTED_SPAN =
  /"[^"]*"?|[“„][^”“]*[”“]?|[«»][^«»]*[«»]?|[「『][^」』]*[」』]?|`[^`]*`?|(?<![\p{L}\p{N}])['‘][^]*?(?:['’](?!\p{L})|$)/gu;
/** Its full stop may end no sentence: an initial, an ordinal, a word with no vowel such as Dr, or an ellipsis. */
const ABBREVIATION = String.raw`(?<![\p{L}\p{N}'’])(?:\p{L}|\d{1,2}|[b-df-hj-np-tv-xz]+|prof|rev|gen|etc|approx|incl|esp|no|ca|sra|mme)\.|\.\.`;
/** In doubt it does not split, not even at a line break: half a sentence may have lost its "not". */
const SENTENCE_END = new RegExp(String.raw`(?<=[.!?؟।])(?<!${ABBREVIATION}) |(?<=[。！？]) ?`, "iu");
/** How a model refers to the user, and introduces a name. */
const FILLERS = new Set(["user", "named", "called"]);

/** Each quotation is replaced by a mark. */
export function sentencesOf(message: string): string[] {
  const unquoted = message.replace(QUOTED_BLOCK, `${QUOTED}.`).replace(QUOTED_SPAN, QUOTED);
  return unquoted.replace(/\s+/g, " ").trim().split(SENTENCE_END);
}

/** Rough, so that "allergy" meets "allergic" in any language. A false match only saves a sentence of the user's. */
function stemsOf(text: string): Set<string> {
  const telling = termsOf(text).filter((term) => !STOP_WORDS.has(term) && !FILLERS.has(term));
  return new Set(telling.map((term) => term.replace(/s$/, "").slice(0, 4)));
}

/** Each sentence, and each pair of neighbours, since "She is called Mia" needs the one before it. */
function passagesOf(message: string): string[] {
  return sentencesOf(message)
    .flatMap((sentence, index, all) => (index === 0 ? sentence : [sentence, `${all[index - 1]} ${sentence}`]))
    .filter((passage) => !NOT_A_FACT.test(passage) && Buffer.byteLength(passage) <= MAX_FACT_BYTES);
}

/** The shortest passage with the most of the fact's words, if it has more than half of them. */
export function matchingSentence(fact: string, messages: readonly string[]): string | undefined {
  const wanted = stemsOf(fact);
  return messages
    .filter((message) => message.length <= MAX_MESSAGE_LENGTH)
    .flatMap(passagesOf)
    .map((passage) => ({ passage, shared: stemsOf(passage).intersection(wanted).size }))
    .filter(({ shared }) => shared > wanted.size / 2)
    .sort((a, b) => b.shared - a.shared || a.passage.length - b.passage.length)[0]?.passage;
}

/** What the user typed or said in their latest turn, which a card may have paused. A task's prompt is the model's. */
export function saidInTurn({ db }: Store, session: Session): string[] {
  if (session.parentId !== null) return [];
  return db
    .all<{ content: string }>(
      `SELECT content FROM runs JOIN messages USING (session_id, run_id) WHERE role = 'user' AND seq >= first_seq
       AND run_id = (SELECT run_id FROM messages WHERE session_id = ? AND role = 'user' ORDER BY seq DESC LIMIT 1)`,
      session.id,
    )
    .map(({ content }) => content);
}
