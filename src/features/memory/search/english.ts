// What stemming does not know about English.

/** Words that carry a question and not its subject. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  `a about after all also am an and any are as at be been before being both but by can could d did didn do does doesn
  doing don during each for from had has have having he her hers him his how i if in into is isn it its just kind ll m
  many me might much my no not of on or other our out over re s she should so some such t than that the their them then
  there these they this those to type up us ve very was wasn we were what when where which while who whom whose why will
  with would you your`.split(/\s+/),
);

/** People ask "what did I buy" about the day they said "I bought". */
const IRREGULAR = `become became, begin began begun, bite bitten, break broke broken, bring brought, build built,
  buy bought, catch caught, child children, choose chose chosen, come came, deal dealt, dig dug, draw drew drawn,
  drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found,
  fly flew flown, foot feet, forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone,
  grow grew grown, hang hung, hear heard, hide hid hidden, hold held, keep kept, knife knives, know knew known, lead led,
  leave left, lend lent, life lives, lose lost, make made, man men, mean meant, meet met, mouse mice, pay paid,
  person people, ride rode ridden, ring rang, run ran, say said, see saw seen, seek sought, sell sold, send sent,
  shoot shot, sing sang sung, sit sat, sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen,
  swim swam swum, take took taken, teach taught, tell told, think thought, throw threw thrown, tooth teeth,
  understand understood, wake woke woken, wear wore worn, wife wives, win won, woman women, write wrote written`
  .split(",")
  .map((forms) => forms.trim().split(" "));

/** The word, and those of its forms that have another stem. */
export function formsOf(word: string): readonly string[] {
  return IRREGULAR.find((forms) => forms.includes(word)) ?? [word];
}

export const ASKS_WHEN = /\b(when|how long)\b/i;
export const NAMES_A_TIME =
  /\b(yesterday|today|tonight|tomorrow|ago|last|next|recently|weeks?|weekend|months?|years?|(mon|tues|wednes|thurs|fri|satur|sun)day|20\d\d)\b/i;
export const FIRST_PERSON = /\b(i|my|we|our)\b/i;
