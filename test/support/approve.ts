import { ORIGIN } from "./app.ts";

/** Answers the one card that waits for `who`, and gives the result of its call. */
export async function approve(app, who = app, decision = "approve") {
  const cards = app.cards.openFor(who.user);
  if (cards.length !== 1) throw new Error(`${cards.length} cards wait: ${JSON.stringify(who.entries().slice(-2))}`);
  const { follow } = app.cards.answer(who.user, { id: cards[0].id, decision }, ORIGIN);
  await app.turns.follow(follow);
  return { ...who.entries().findLast(({ role }) => role === "tool"), card: cards[0] };
}
