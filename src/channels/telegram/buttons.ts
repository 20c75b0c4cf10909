// What a button carries. Telegram does not vouch for that data, so it can do only what its sender could have typed.
import type { TelegramInlineKeyboardButton, TelegramInlineKeyboardMarkup } from "gramio";
import { excerpt } from "../../base/text.ts";
import type { Answer, Card } from "../../engine/tools/approvals.ts";
import type { Db } from "../../store/db.ts";
import type { Button } from "../../store/entries.ts";

const MAX_DATA_BYTES = 64;
const MAX_BUTTONS = 100;
const MAX_LABEL_BYTES = 64;
/** Two labels of this length fit side by side on a phone. */
const SHORT_LABEL = 16;
const DECISIONS = ["approve", "always", "deny"] as const;

export function cardKeyboard({ id, always }: Card): TelegramInlineKeyboardMarkup {
  const answers: TelegramInlineKeyboardButton[] = [
    { text: "Approve", callback_data: `approve ${id}`, style: "success" },
    { text: "Decline", callback_data: `deny ${id}`, style: "danger" },
  ];
  return { inline_keyboard: always ? [answers, [{ text: "Always allow", callback_data: `always ${id}` }]] : [answers] };
}

export function answerIn(data: string): Answer | undefined {
  const [, verb, id] = /^(\w+) (\d{1,15})$/.exec(data) ?? [];
  const decision = DECISIONS.find((known) => known === verb);
  return decision && { id: Number(id), decision };
}

function dataFor(db: Db, command: string): string {
  if (Buffer.byteLength(command) <= MAX_DATA_BYTES) return command;
  const digest = Bun.SHA256.hash(command, "base64url");
  db.transaction(() =>
    db.run("INSERT OR IGNORE INTO telegram_buttons (digest, command) VALUES (?, ?)", digest, command),
  );
  return digest;
}

export function commandIn(db: Db, data: string): string {
  return db.get<{ command: string }>("SELECT command FROM telegram_buttons WHERE digest = ?", data)?.command ?? data;
}

export function commandKeyboard(db: Db, buttons: readonly Button[] = []): TelegramInlineKeyboardMarkup | undefined {
  const keys = buttons
    .slice(0, MAX_BUTTONS)
    .map(({ label, command }) => ({ text: excerpt(label, MAX_LABEL_BYTES), callback_data: dataFor(db, command) }));
  const perRow = keys.every(({ text }) => text.length <= SHORT_LABEL) ? 2 : 1;
  const rows = Map.groupBy(keys, (_key, index) => Math.floor(index / perRow));
  return keys.length > 0 ? { inline_keyboard: [...rows.values()] } : undefined;
}
