import { formatted } from "../../../src/channels/chat/formatted.ts";
import { split } from "../../../src/channels/chat/split.ts";
import { markup, room } from "../../../src/channels/discord/markup.ts";
import { discordStage } from "../../../test/discord/stage.ts";
import { eventToReply } from "../chat.ts";
import { median, type Suite, timings } from "../measure.ts";

const STYLED_REPLY = "**Bold**, `code` and a [link](https://example.com/a), in a line.\n\n".repeat(500);

/** The slowest turns are those that wait for Discord's limit of fifty requests a second. */
export const measure: Suite = async () => [
  ...(await eventToReply("discord", discordStage)),
  {
    name: "rendering, splitting and escaping 32 KB of Markdown",
    value: median(await timings(20, () => split(formatted(STYLED_REPLY), room).map(markup))),
    unit: "ms",
    atMost: 50,
  },
];
