import * as v from "valibot";

/** The method with which another process asks how the bot is. */
export const STATUS_METHOD = "telegram.status";

export const TelegramStatus = v.object({
  /** Its username, once Telegram has given it. */
  bot: v.optional(v.string()),
  /** When a poll last succeeded. A quiet bot's is up to half a minute old. */
  lastPollAt: v.optional(v.number()),
  /** Why polls fail, while they do. */
  problem: v.optional(v.string()),
});
export type TelegramStatus = v.InferOutput<typeof TelegramStatus>;
