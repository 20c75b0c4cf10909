import { type Answer, typedAnswer } from "../../engine/tools/approvals.ts";
import { print } from "../print.ts";
import type { Conversation } from "./conversation.ts";
import { LineEditor } from "./line-editor.ts";

const QUIT = /^\/?(exit|quit)$/i;

function decisionIn(typed: string): Answer["decision"] {
  if (/^y(es)?$/i.test(typed)) return "approve";
  return /^a(lways)?$/i.test(typed) ? "always" : "deny";
}

/** Through a pipe there is nobody to ask, so the card's code is the way to answer. */
async function askAboutCards(conversation: Conversation, editor: LineEditor): Promise<void> {
  for (let card = conversation.cards.shift(); card; card = conversation.cards.shift()) {
    const prompt = `Approve #${card.id}? [y/N${card.always ? "/always" : ""}] `;
    const text = editor.interactive ? (await editor.ask(prompt))?.trim() : undefined;
    if (text === undefined) continue;
    const decision = decisionIn(text);
    // A confirmation code or a slash command is only sent on. Other words, such as "no, make it 8", decline and are sent too.
    if (!typedAnswer(text) && !text.startsWith("/")) await conversation.answer({ id: card.id, decision });
    if (decision === "deny" && !/^(no?)?$/i.test(text)) await conversation.say({ text });
  }
}

export async function runRepl(conversation: Conversation): Promise<number> {
  const editor = new LineEditor(conversation.commandNames, () => conversation.interrupt());
  conversation.interject = (show) => editor.above(show);
  conversation.onSwitch = () => editor.recall(conversation.history());
  editor.recall(conversation.history());
  conversation.catchUp();
  await conversation.resume();
  let hasFailed = false;
  await askAboutCards(conversation, editor);
  for (let text = await editor.read(); text !== undefined && !QUIT.test(text.trim()); text = await editor.read()) {
    if (text.trim() === "") continue;
    if (!(await conversation.say({ text }))) hasFailed = true;
    await askAboutCards(conversation, editor);
    print("");
  }
  editor.close();
  await conversation.close();
  return hasFailed && !editor.interactive ? 1 : 0;
}
