// What a button carries. No messenger vouches for that data, so it can do only what its sender could have typed.
import { excerpt } from "../../base/text.ts";
import type { Answer, Card } from "../../engine/tools/approvals.ts";
import type { Db } from "../../store/db.ts";
import type { Button } from "../../store/entries.ts";

const MAX_LABEL_BYTES = 64;
/** Two labels of this length fit side by side on a phone. */
const SHORT_LABEL = 16;
const DECISIONS = ["approve", "always", "deny"] as const;

/** A button as it is sent. Its `data` comes back when it is pressed. */
export interface Key {
  label: string;
  data: string;
  style?: "success" | "danger";
}

export function cardKeys({ id, always }: Card): Key[][] {
  const answers: Key[] = [
    { label: "Approve", data: `approve ${id}`, style: "success" },
    { label: "Decline", data: `deny ${id}`, style: "danger" },
  ];
  return always ? [answers, [{ label: "Always allow", data: `always ${id}` }]] : [answers];
}

export function answerIn(data: string): Answer | undefined {
  const [, verb, id] = /^(\w+) (\d{1,15})$/.exec(data) ?? [];
  const decision = DECISIONS.find((known) => known === verb);
  return decision && { id: Number(id), decision };
}

export function stopKeys(runId: string): Key[][] {
  return [[{ label: "Stop", data: `stop ${runId}` }]];
}

export function runStoppedBy(data: string): string | undefined {
  return /^stop (\S+)$/.exec(data)?.[1];
}

/** A command that is too long for a button is stored, and the button carries its digest. */
function dataFor(db: Db, command: string, maxBytes: number): string {
  if (Buffer.byteLength(command) <= maxBytes) return command;
  const digest = Bun.SHA256.hash(command, "base64url");
  db.transaction((tx) => tx.run("INSERT OR IGNORE INTO chat_buttons (digest, command) VALUES (?, ?)", digest, command));
  return digest;
}

export function commandIn(db: Pick<Db, "get">, data: string): string {
  return db.get<{ command: string }>("SELECT command FROM chat_buttons WHERE digest = ?", data)?.command ?? data;
}

export function commandKeys(db: Db, buttons: readonly Button[], maxDataBytes: number): Key[][] | undefined {
  const keys = buttons.map(({ label, command }) => ({
    label: excerpt(label, MAX_LABEL_BYTES),
    data: dataFor(db, command, maxDataBytes),
  }));
  const perRow = keys.every(({ label }) => label.length <= SHORT_LABEL) ? 2 : 1;
  return keys.length > 0 ? [...Map.groupBy(keys, (_key, index) => Math.floor(index / perRow)).values()] : undefined;
}
