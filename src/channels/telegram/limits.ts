import { SECOND } from "../../base/clock.ts";
import type { Limits } from "../chat/messenger.ts";

const MAX_MESSAGE = 4096;
/** Telegram drops the rest without a word. */
const MAX_ENTITIES = 100;
/** It refuses a message with about 9,500 characters of entity data. */
const MAX_ENTITY_DATA = 8000;

export const LIMITS: Limits = {
  room({ entities }) {
    let data = 0;
    const surplus = entities.find(({ url = "", language = "" }, index) => {
      data += url.length + language.length;
      return index >= MAX_ENTITIES || data > MAX_ENTITY_DATA;
    });
    return Math.min(MAX_MESSAGE, surplus?.offset ?? Infinity);
  },
  caption: 1024,
  buttons: 100,
  buttonDataBytes: 64,
  downloadMb: 20,
  // Telegram allows about one message a second in a chat, and thirty in all, of which previews take twenty at most.
  previewGapMs: { chat: SECOND, all: 50 },
  // A draft lasts 30 seconds, and "typing" five.
  renewalMs: { preview: 20 * SECOND, typing: 4 * SECOND },
};
