// A chat-completions request as a turn.

import { AthenaError, invalid } from "../../../base/errors.ts";
import { stamp } from "../../../base/time.ts";
import { MAX_TEXT_BYTES } from "../../../engine/intake/turns.ts";
import type { Receipt } from "../../../engine/run/runner.ts";
import type { App } from "../../../features/app.ts";
import type { RouteCall } from "../../../features/route.ts";
import type { Tx } from "../../../store/db.ts";
import type { Entry } from "../../../store/entries.ts";
import type { Session } from "../../../store/sessions.ts";
import type { User } from "../../../store/users.ts";
import { attachable, idempotencyKey } from "../input.ts";
import { bytesOf, entriesOf, isForeign, isInstruction, textOf, uploadsOf } from "./history.ts";
import { type CompletionRequest, type Message, PLAIN_MODEL } from "./request.ts";
import { createScratch } from "./scratch.ts";

const SESSION_HEADER = "X-Athena-Session";
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

type Needs = Pick<App, "store" | "turns" | "peers" | "clock">;
export type CompletionCall = RouteCall & { user: User; body: CompletionRequest };
export type Started = Receipt & { isScratch: boolean };

/** Ignores white space, since clients trim and rewrap the replies that they send back. */
function fingerprint(reply: string): string {
  return Bun.SHA256.hash(reply.replace(/\s+/g, ""), "hex");
}

/** A reply that someone else's text may have shaped must not come back as clean history. */
export function rememberIfTainted({ store }: Pick<App, "store">, sessionId: string, reply: string): void {
  const session = store.sessions.find(sessionId);
  if (session?.tainted)
    store.db.run("INSERT OR IGNORE INTO tainted_replies VALUES (?, ?)", session.userId, fingerprint(reply));
}

function scratchWith(
  tx: Tx,
  services: Needs,
  { user, body }: CompletionCall,
  history: readonly Message[],
  entries: readonly Entry[],
): Session {
  const { store } = services;
  if (entries.reduce((sum, entry) => sum + bytesOf(entry), 0) > MAX_TEXT_BYTES)
    throw new AthenaError("too_large", `the history is over 2 MB of text; keep it in a session with ${SESSION_HEADER}`);
  const session = createScratch(tx, services, user, body.model === PLAIN_MODEL);
  for (const entry of entries) store.transcript.append(tx, session.id, null, entry);
  const wasTainted = (message: Message): boolean =>
    message.role === "assistant" &&
    !!tx.get("SELECT 1 FROM tainted_replies WHERE user_id = ? AND hash = ?", user.id, fingerprint(textOf(message)));
  if (history.some((message) => isForeign(message) || wasTainted(message))) store.sessions.taint(session.id);
  return session;
}

/** One commit makes the session and accepts the message, so a refusal leaves nothing behind. */
export async function startTurn(services: Needs, call: CompletionCall): Promise<Started> {
  const { store, turns, clock } = services;
  const { user, request, body, traceparent } = call;
  const lastIndex = body.messages.findLastIndex((message) => !isInstruction(message));
  const last = body.messages[lastIndex];
  if (last?.role !== "user") throw invalid("the last message must be the user's");
  // A client sends its headers with its chores too, and those belong in no conversation.
  const named = body.model === PLAIN_MODEL ? null : request.headers.get(SESSION_HEADER);
  // A header has no agreed encoding, so any other name would open a new, garbled session.
  if (/[^ -~]/.test(named ?? "")) throw invalid(`${SESSION_HEADER} must be ASCII; give this session's id instead`);
  const message = {
    user,
    text: textOf(last),
    ...(await attachable(uploadsOf(last))),
    key: idempotencyKey(request),
    origin: { transport: "http", traceparent },
  };
  const history = named === null ? body.messages.toSpliced(lastIndex, 1) : [];
  const entries = await entriesOf(history, stamp(clock.now(), store.users.zone(user)));
  const session = (tx: Tx): Session => {
    if (named === null) return scratchWith(tx, services, call, history, entries);
    return UUID.test(named) ? store.sessions.owned(user, named) : store.sessions.open(user, named);
  };
  const receipt = await store.db.commit((tx) => turns.accept({ ...message, sessionId: session(tx).id }));
  return { ...receipt, isScratch: named === null };
}
