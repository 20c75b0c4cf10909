// Consent. The host asks, only the user answers, and no tool can reach either end.

import { AthenaError } from "../../base/errors.ts";
import type { Approval, ClosedState, Consent } from "../../store/approvals.ts";
import type { Output, ToolCall } from "../../store/entries.ts";
import type { Store } from "../../store/index.ts";
import type { User } from "../../store/users.ts";
import type { Turn } from "../run/turn.ts";

const MAX_OPEN_CARDS = 10;
const MAX_CALLS_PER_CARD = 20;

export interface Answer {
  id: number;
  /** `always` also stops the asking, where the card offers that. */
  decision: "approve" | "always" | "deny";
  /** Typed answers carry the card's code. */
  code?: string;
}

export type Card = Extract<Output, { kind: "approval" }>;

export const VERDICTS: Record<ClosedState, string> = {
  approved: "Approved",
  declined: "Declined",
  expired: "Expired",
  withdrawn: "Withdrawn",
};

export function grantsOf({ grant, grants = [] }: Consent): string[] {
  return grant === undefined ? grants : [grant, ...grants];
}

/** Whether the user has always allowed all that it asks for. */
export function isGranted({ users }: Store, user: User, consent: Consent): boolean {
  const grants = grantsOf(consent);
  return grants.length > 0 && grants.every((grant) => users.hasGrant(user, grant));
}

export function cardOf({ id, sessionId, calls, code, expiresAt }: Approval): Card {
  const heading = (index: number): string => (calls.length > 1 ? `${index + 1} of ${calls.length}: ` : "");
  return {
    kind: "approval",
    id,
    session_id: sessionId,
    tool: calls[0]?.tool ?? "",
    summary: calls.map(({ consent }, index) => heading(index) + consent.summary).join("\n\n"),
    code,
    expires_at: expiresAt,
    always: calls.some(({ consent }) => grantsOf(consent).length > 0),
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

/** Nobody reads a heap of requests with care, so a session may not raise one. */
export function tooManyRequests({ core, user, session }: Turn): AthenaError | undefined {
  const { approvals } = core.store;
  if (approvals.held(session.id).length >= MAX_CALLS_PER_CARD)
    return new AthenaError("limit", `one card holds ${MAX_CALLS_PER_CARD} actions. Ask again once it is answered.`);
  if (approvals.open(user.id).filter(({ sessionId }) => sessionId === session.id).length < MAX_OPEN_CARDS)
    return undefined;
  const advice = "End your turn, so that the user can answer them with /approvals.";
  return new AthenaError("limit", `${MAX_OPEN_CARDS} cards already wait for approval. ${advice}`);
}

/** Keeps the call for the card that ends this run. Returns what the model is told, which leaves out the code. */
export function requestApproval({ core, session }: Turn, call: ToolCall, consent: Consent): string {
  core.store.approvals.hold(session.id, {
    tool: call.name,
    arguments: call.arguments,
    consent: { ...consent, summary: visible(consent.summary) },
  });
  return "Waiting for the user, who has been shown this action and asked to approve it. It has not run. Do not call it again: you will be told the answer, and can then finish the request.";
}
