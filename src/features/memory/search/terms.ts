// From text in any script to the terms that the index holds. SQLite adds English stemming.

/** Scripts that put no spaces between words, and Korean, whose particles attach to them. */
const UNSPACED = String.raw`[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]&&[\p{L}\p{M}]]`;
/** Marks that writers often leave out, and characters that nobody sees. */
const OPTIONAL =
  /[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u065f\u0670]|\u0640|\u00ad|\p{Join_C}|\p{VS}/gu;
const RESPELLED: Record<string, string> = {
  ...{ ß: "ss", ς: "σ", ı: "i", ø: "o", ł: "l", đ: "d", æ: "ae", œ: "oe" },
  // Persian and Arabic keyboards have a kaf and a yeh each.
  ...{ "\u06a9": "\u0643", "\u06cc": "\u064a" },
};
/** Arabic, Persian and Thai, whose code points end in the digit's value. */
const OTHER_DIGITS = /[\u0660-\u0669\u06f0-\u06f9\u0e50-\u0e59]/g;
/** No word is longer, and a long one would only be a hash or an encoded file. */
const MAX_TERM_LENGTH = 64;

let patterns: { word: RegExp; unspaced: RegExp } | undefined;

function compiled(): NonNullable<typeof patterns> {
  return (patterns ??= {
    word: new RegExp(String.raw`${UNSPACED}+|[[\p{L}\p{N}\p{M}]--${UNSPACED}]+|\p{So}`, "gv"),
    unspaced: new RegExp(`^${UNSPACED}`, "v"),
  });
}

export function isAscii(text: string): boolean {
  return Buffer.byteLength(text) === text.length;
}

/** Without case, accents or differences of width. */
export function fold(text: string): string {
  if (isAscii(text)) return text.toLowerCase();
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(OPTIONAL, "")
    .replace(/[ßςıøłđæœ\u06a9\u06cc]/g, (letter) => RESPELLED[letter] ?? letter)
    .replace(OTHER_DIGITS, (digit) => String(digit.charCodeAt(0) % 16))
    .normalize("NFC");
}

/** Words, emoji, and whole runs of an unspaced script. They hold no ASCII but letters and digits. */
export function wordsOf(text: string): string[] {
  const folded = fold(text);
  return folded.match(isAscii(folded) ? /[a-z0-9]+/g : compiled().word) ?? [];
}

/** Joined by hyphens, a number with commas, or a number with its unit. */
const COMPOUND = /\b(?:\w+(?:[-\u2010\u2011]\w+)+|\d{1,3}(?:,\d{3})+|(\d+)([a-z]{1,3}))\b/gi;

/** The words of the other way to write Wi-Fi, 1,000 or 80kg. */
export function respellings(text: string): string[] {
  return Array.from(fold(text).matchAll(COMPOUND), ([whole, number, unit]) =>
    number ? `${number} ${unit}` : whole.replace(/\W/g, ""),
  ).flatMap(wordsOf);
}

export function isUnspaced(word: string): boolean {
  return word.charCodeAt(0) > 127 && compiled().unspaced.test(word);
}

/** Each character of an unspaced run is a term, and so is each pair, so that any word in it can be found. */
export function termsOfWord(word: string): string[] {
  if (!isUnspaced(word)) return [word.length > MAX_TERM_LENGTH ? word.slice(0, MAX_TERM_LENGTH).toWellFormed() : word];
  const characters = Array.from(word);
  return characters.flatMap((character, index) =>
    index === 0 ? character : [`${characters[index - 1]}${character}`, character],
  );
}

export function termsOf(text: string): string[] {
  return [...wordsOf(text), ...respellings(text)].flatMap(termsOfWord);
}
