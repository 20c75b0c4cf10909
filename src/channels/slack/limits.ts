import { SECOND } from "../../base/clock.ts";
import type { Limits } from "../chat/messenger.ts";
import { BARE_ADDRESS } from "./blocks.ts";

/** Slack advises 4,000 characters, and refuses blocks of about 13,000 with their addresses and structure. */
const MAX_MESSAGE = 4000;
const MAX_STRUCTURE = 7000;
/** About what a style or a link adds to the JSON, with the element that carries on after it. */
const ELEMENT_COST = 140;

export const LIMITS: Limits = {
  room({ text, entities }) {
    const bare = text.slice(0, MAX_MESSAGE).matchAll(BARE_ADDRESS);
    const marks = [
      ...entities.filter(({ offset }) => offset < MAX_MESSAGE),
      ...bare.map(({ index, 0: url }) => ({ offset: index, url })),
    ].sort((a, b) => a.offset - b.offset);
    let size = 0;
    const surplus = marks.find(
      ({ offset, url = "" }) => (size += ELEMENT_COST + url.length) > MAX_STRUCTURE && offset > 0,
    );
    return surplus?.offset ?? MAX_MESSAGE;
  },
  // An upload's comment cannot be kept from unfurling, so a caption goes as a message of its own.
  caption: 0,
  // A message holds 50 blocks, and each row of buttons is one.
  buttons: 49,
  buttonDataBytes: 2000,
  downloadMb: 20,
  // Slack allows an app about 50 edits a minute.
  previewGapMs: { chat: 1.25 * SECOND, all: 1.25 * SECOND },
  renewalMs: { preview: Infinity, typing: Infinity },
};
