// A card in a messenger. It is sent with buttons, and rewritten when it ends.
import { formatLocal } from "../../base/time.ts";
import { type Card, VERDICTS } from "../../engine/tools/approvals.ts";
import { cardKeys } from "./buttons.ts";
import type { Chat } from "./chat.ts";
import { hasStatus } from "./errors.ts";
import type { Part } from "./messenger.ts";
import { type Formatted, plain, split } from "./split.ts";

export function cardParts(chat: Chat, card: Card, address: string): Part[] {
  const { id, code, summary, expires_at, state = "open" } = card;
  const endingIn = (lastLine: string): Formatted[] =>
    split(plain(`Approve this?\n\n${summary}\n\n${lastLine}`), chat.adapter.limits.room);
  const until = formatLocal(expires_at, chat.app.store.users.zone(chat.userAt(address)), "EEE HH:mm");
  const texts = endingIn(`By ${until}, press a button or send: confirm #${id} ${code}`);
  const last = texts.length - 1;
  if (state !== "open") {
    const verdict = `${VERDICTS[state]} #${id}.`;
    return [() => rewrite(chat, id, endingIn(verdict)[last] ?? plain(verdict))];
  }
  return texts.map((text, index) => async (to, sending) => {
    // The buttons go under the last part, so a card is approved only below the whole of it.
    const messageId = await chat.adapter.send(to, text, index === last ? cardKeys(card) : undefined, sending);
    if (index < last) return;
    const sql = "REPLACE INTO chat_cards SELECT ?, id, ?, ? FROM sessions WHERE id = ?";
    // A failure here must not send the card again. It only stays as it is when it ends.
    const { db } = chat.app.store;
    await db.commit((tx) => tx.run(sql, id, to, messageId, card.session_id)).catch(db.onCallbackError);
  });
}

async function rewrite({ app, adapter }: Chat, id: number, text: Formatted): Promise<void> {
  const { db } = app.store;
  const sent = db.get<{ address: string; message_id: string }>("SELECT * FROM chat_cards WHERE id = ?", id);
  if (!sent) return;
  await adapter.rewrite(sent.address, sent.message_id, text).catch((error: unknown) => {
    // The message was deleted, or an earlier try has changed it already.
    if (!hasStatus(error, 400, 404)) throw error;
  });
  await db.commit((tx) => tx.run("DELETE FROM chat_cards WHERE id = ?", id));
}
