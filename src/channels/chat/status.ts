import * as v from "valibot";

/** The method with which another process asks how a messenger's bot is. */
export const statusMethod = (channel: string): string => `${channel}.status`;

export const BotStatus = v.object({
  /** Its name, once the messenger has given it. */
  bot: v.optional(v.string()),
  /** When the messenger last answered a request for news. */
  lastPollAt: v.optional(v.number()),
  /** Why nothing is being received, for as long as that lasts. */
  problem: v.optional(v.string()),
});
export type BotStatus = v.InferOutput<typeof BotStatus>;
