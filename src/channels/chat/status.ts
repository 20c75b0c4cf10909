import * as v from "valibot";
import type { Config } from "../../config.ts";
import { ask, running } from "../../ops/running.ts";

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

/** Undefined unless a process runs the bot. */
export async function askBot(config: Config, channel: string): Promise<BotStatus | undefined> {
  for (const { socket } of await running(config)) {
    const data = (await ask(socket, statusMethod(channel)))?.data;
    if (v.is(BotStatus, data)) return data;
  }
  return undefined;
}
