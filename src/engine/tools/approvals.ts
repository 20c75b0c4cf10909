// Consent. The host asks, only the user answers, and no tool can reach either end.

import { DAY, MINUTE } from "../../base/clock.ts";
import { AthenaError, notFound } from "../../base/errors.ts";
import type { Approval, Consent } from "../../store/approvals.ts";
import type { Tx } from "../../store/db.ts";
import type { Output, ToolCall } from "../../store/entries.ts";
import type { Input, Origin } from "../../store/inbox.ts";
import type { Store } from "../../store/index.ts";
import type { User } from "../../store/users.ts";
import { note } from "../context/outline.ts";
import type { Turn } from "../run/turn.ts";

const CHAT_WAIT_MS = 10 * MINUTE;
/** Nobody is watching when a task asks. */
const TASK_WAIT_MS = DAY;
const MAX_OPEN_CARDS = 10;

export interface Answer {
  id: number;
  /** `always` also stops the asking, where the card offers that. */
  decision: "approve" | "always" | "deny";
  /** Typed answers carry the card's code. */
  code?: string;
}

export type Card = Extract<Output, { kind: "approval" }>;

export function cardOf({ id, sessionId, tool, consent, code, expiresAt }: Approval): Card {
  return {
    kind: "approval",
    id,
    session_id: sessionId,
    tool,
    summary: consent.summary,
    code,
    expires_at: expiresAt,
    always: consent.grant !== undefined,
  };
}

/** Reads `confirm #ID CODE`. It must be the whole message, so that pasted text cannot smuggle one in. */
export function typedAnswer(text: string): Answer | undefined {
  const [, id, code] = /^\s*confirm\s+#?(\d{1,15})\s+([a-z0-9]{8})\s*[.!]?\s*$/i.exec(text) ?? [];
  return code === undefined ? undefined : { id: Number(id), decision: "approve", code };
}

/** Control and invisible characters, except the single joiners that emoji and some scripts are spelt with. */
const HIDDEN =
  /[^\P{Cc}\n\t]|[\u2028\u2029]|(?!(?<=[^\p{ASCII}\p{DI}])(?:\u200c|\u200d|\ufe0f)|(?<=[^\p{ASCII}\p{DI}]\ufe0f)\u200d)\p{DI}/gu;

/** Characters that would hide or reorder part of a card are spelled out. */
export function visible(text: string): string {
  return text.toWellFormed().replace(HIDDEN, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
}

/** Nobody reads a heap of cards with care, so a session may not raise one. */
export function refuseIfTooManyCards({ core, user, session }: Turn): void {
  const open = core.store.approvals.open(user.id).filter(({ sessionId }) => sessionId === session.id);
  if (open.length >= MAX_OPEN_CARDS)
    throw new AthenaError(
      "limit",
      `${MAX_OPEN_CARDS} actions already wait for approval. End your turn, so that the user can answer them.`,
    );
}

/** Returns what the model is told, which leaves out the code. */
export function requestApproval(tx: Tx, turn: Turn, call: ToolCall, consent: Consent): string {
  const { store, clock } = turn.core;
  const approval = store.approvals.add({
    userId: turn.user.id,
    sessionId: turn.session.id,
    tool: call.name,
    arguments: call.arguments,
    consent: { ...consent, summary: visible(consent.summary) },
    expiresAt: clock.now() + (turn.session.parentId === null ? CHAT_WAIT_MS : TASK_WAIT_MS),
  });
  turn.show(tx, cardOf(approval));
  return "Waiting for the user, who has been shown this action and asked to approve it. It has not run. Do not call it again: say so briefly and end your turn.";
}

/** Uses up the approval, and gives the input that runs its call, unless it was declined. */
export function answerApproval(
  tx: Tx,
  store: Store,
  user: User,
  answer: Answer,
  origin: Origin,
): { approval: Approval; input?: Input } {
  const approval = store.approvals.take(user.id, answer.id, answer.code);
  if (!approval) throw notFound("no such approval: it may have been answered or have expired, or the code is wrong");
  const { sessionId, tool, consent } = approval;
  if (answer.decision === "deny") {
    store.transcript.append(tx, sessionId, null, note("approval", `The user declined ${tool}. It did not run.`));
    return { approval };
  }
  if (answer.decision === "always" && consent.grant) store.users.grant(user, consent.grant);
  if (consent.opensNetwork) store.sessions.openNetwork(sessionId);
  return { approval, input: { kind: "call", origin, tool, arguments: approval.arguments, payload: consent.payload } };
}
