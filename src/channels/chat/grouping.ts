// Which messages make one turn. A messenger marks no last part, so only a quiet spell shows that a group is whole.
import { SECOND } from "../../base/clock.ts";
import type { Message } from "./events.ts";
import type { Held } from "./journal.ts";

/** Messages that waited together at the messenger arrive together, so their dates must be close as well. */
const MAX_GAP_MS = 3 * SECOND;
const MAX_FILES = 10;

/** A forward also continues the message before it, which may be the user's comment on it. */
export function continues(previous: Message, next: Message): boolean {
  if (previous.album !== undefined && previous.album === next.album) return true;
  const isClose = Math.abs(next.sentAt - previous.sentAt) <= MAX_GAP_MS && !next.isEdit;
  return isClose && Boolean(previous.quietMs || next.isForward);
}

/** The first turn's messages, and how much longer to wait for more of them. */
export function firstGroup(held: readonly Held[], now: number): { group: Held[]; waitMs: number } {
  let files = 0;
  const end = held.findIndex(({ message, sessionId, speaker }, index) => {
    const previous = held[index - 1];
    if (message.file ?? message.recording) files++;
    const isApart = sessionId !== previous?.sessionId || speaker?.id !== previous.speaker?.id;
    return previous && (files > MAX_FILES || isApart || !continues(previous.message, message));
  });
  const last = held.at(-1);
  if (end !== -1 || !last) return { group: held.slice(0, end), waitMs: 0 };
  // The clock may have been set back since.
  return { group: [...held], waitMs: (last.message.quietMs ?? 0) - Math.abs(now - last.at) };
}
