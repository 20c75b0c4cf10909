// What some languages attach to a word, where leaving its ending open does not find it. All of it is folded text.

const CYRILLIC_ENDINGS = ["", "а", "е", "и", "о", "у", "ы", "ю", "я", "ом", "ем", "ои", "еи"];
const SHORT_CYRILLIC = new RegExp(`^([а-я]{2}[^аеиоуыюя])(?:${CYRILLIC_ENDINGS.join("|")})$`);

/** The cases of a word with a stem of three letters, which as a beginning would match too much. */
export function shortDeclension(word: string): string[] | undefined {
  const stem = SHORT_CYRILLIC.exec(word)?.[1];
  return stem === undefined ? undefined : CYRILLIC_ENDINGS.map((ending) => stem + ending);
}

/** Arabic and Hebrew write "the", "and", "in" and "to" as part of the next word. */
const JOINED = [
  { bare: /^(?:[وب]?ال|لل)?([ء-ي]{3,})$/, prefixes: ["", "ال", "وال", "بال", "لل", "و", "ب", "ل"] },
  { bare: /^(?:ו?ה)?([א-ת]{3,})$/, prefixes: ["", "ה", "וה", "ו", "ב", "ל", "מ"] },
];

/** A word without its article, and what may stand in front of it. */
export function withoutArticle(word: string): { bare: string; prefixes: readonly string[] } {
  const script = JOINED.find(({ bare }) => bare.test(word));
  return { bare: script?.bare.exec(word)?.[1] ?? word, prefixes: script?.prefixes ?? [""] };
}

/** A Korean noun of one syllable, if the run is that and a particle. No pair of characters finds it in another case. */
export function shortNoun(run: string): string | undefined {
  return /^([가-힣])(?:[은는이가을를에의도와과로]|에서|으로)$/.exec(run)?.[1];
}
