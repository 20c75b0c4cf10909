// Which messages make one turn. Telegram marks no last part, so only a quiet spell shows that a group is whole.
import { SECOND } from "../../base/clock.ts";
import type { Held } from "./journal.ts";
import type { Message } from "./updates.ts";

const ALBUM_QUIET_MS = 2 * SECOND;
/** The parts of a paste come up to 1.2 s apart, and can be as short as half a message. */
const PASTE_QUIET_MS = 1.5 * SECOND;
const PASTE_PART = 2000;
const FORWARD_QUIET_MS = SECOND;
/** Messages that waited together at Telegram arrive together, so their dates must be close as well. */
const MAX_GAP_SECONDS = 3;
/** An album's size. */
const MAX_FILES = 10;

/** How long to wait for a further part. Zero means that none is expected. */
export function quietAfter({ media_group_id, forward_origin, text = "", edit_date }: Message): number {
  if (edit_date !== undefined) return 0;
  if (media_group_id !== undefined) return ALBUM_QUIET_MS;
  if (text.length >= PASTE_PART) return PASTE_QUIET_MS;
  return forward_origin ? FORWARD_QUIET_MS : 0;
}

/** A comment on forwards is sent just before them. */
export function continues(previous: Message, next: Message): boolean {
  if (previous.media_group_id !== undefined && previous.media_group_id === next.media_group_id) return true;
  const isClose = Math.abs(next.date - previous.date) <= MAX_GAP_SECONDS && next.edit_date === undefined;
  return isClose && (quietAfter(previous) > 0 || next.forward_origin !== undefined);
}

/** The first turn's messages, and how much longer to wait for more of them. */
export function firstGroup(held: readonly Held[], now: number): { group: Held[]; waitMs: number } {
  let files = 0;
  const end = held.findIndex(({ message, sessionId }, index) => {
    const previous = held[index - 1];
    if (message.photo ?? message.document ?? message.video ?? message.voice ?? message.audio) files++;
    return previous && (files > MAX_FILES || sessionId !== previous.sessionId || !continues(previous.message, message));
  });
  const last = held.at(-1);
  if (end !== -1 || !last) return { group: held.slice(0, end), waitMs: 0 };
  const quiet = quietAfter(last.message);
  // The clock may have been set back since.
  return { group: [...held], waitMs: quiet - Math.abs(now - last.at) };
}
