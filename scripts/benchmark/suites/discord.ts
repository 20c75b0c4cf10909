import { discordStage } from "../../../test/discord/stage.ts";
import { eventToReply } from "../chat.ts";
import type { Suite } from "../measure.ts";

export const measure: Suite = () => eventToReply("discord", discordStage);
