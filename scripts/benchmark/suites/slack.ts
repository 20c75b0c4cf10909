import { slackStage } from "../../../test/slack/stage.ts";
import { eventToReply } from "../chat.ts";
import type { Suite } from "../measure.ts";

export const measure: Suite = () => eventToReply("slack", slackStage);
