// Talk in a group that starts no turn. The newest of it waits on disk, and goes with the next turn at its address.
import { DAY } from "../../base/clock.ts";
import { fence } from "../../base/fence.ts";
import { clip } from "../../base/text.ts";
import type { Tx } from "../../store/db.ts";
import type { Chat } from "./chat.ts";
import type { Account, Message } from "./events.ts";
import { nameOf, type Reading } from "./reading.ts";

/** These bound what anyone in a group can add to the cost of a turn. */
const MAX_LINES = 30;
const MAX_LINE_BYTES = 500;
const KEPT_MS = DAY;

export function overhear(tx: Tx, chat: Chat, address: string, speaker: Account, message: Message): void {
  const { words, details, file, recording } = message;
  const text = [words, ...details, file && "[a file]", recording && "[a recording]"].filter(Boolean).join(" ");
  // Quoted, so that nobody can write a line in another's name.
  const line = `${nameOf(speaker)}: ${JSON.stringify(clip(text, MAX_LINE_BYTES))}`;
  const [channel, now] = [chat.messenger.name, chat.app.clock.now()];
  const sql = "INSERT INTO chat_overheard (channel, address, user_id, line, at) VALUES (?, ?, ?, ?, ?)";
  tx.run(sql, channel, address, chat.userAt(address).id, line, now);
  tx.run(
    `DELETE FROM chat_overheard WHERE id IN
     (SELECT id FROM chat_overheard WHERE channel = ? AND address = ? ORDER BY id DESC LIMIT -1 OFFSET ${MAX_LINES})`,
    channel,
    address,
  );
}

export function forgetOldTalk(tx: Tx, now: number): void {
  tx.run("DELETE FROM chat_overheard WHERE at < ?", now - KEPT_MS);
}

/** Each line is given once. */
export function takeOverheard(tx: Tx, chat: Chat, address: string): Reading[] {
  const sql = "DELETE FROM chat_overheard WHERE channel = ? AND address = ? RETURNING id, line";
  const rows = tx.all<{ id: number; line: string }>(sql, chat.messenger.name, address).sort((a, b) => a.id - b.id);
  if (rows.length === 0) return [];
  const talk = fence(rows.map(({ line }) => line).join("\n"), `a ${chat.messenger.title} group`);
  return [{ text: "", context: ["[Other talk in the group since your last turn:]", talk], taints: true }];
}
