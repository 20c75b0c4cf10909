// The compiled bot between a fake Bot API and a model that answers at once. Times include both fakes' own work.

import { formatted } from "../../../src/channels/chat/formatted.ts";
import { split } from "../../../src/channels/chat/split.ts";
import { LIMITS } from "../../../src/channels/telegram/limits.ts";
import { startBot } from "../../../test/support/bot.ts";
import { said } from "../../../test/support/fake-model.ts";
import { until } from "../../../test/support/wait.ts";
import { telegramStage } from "../../../test/telegram/stage.ts";
import { eventToReply } from "../chat.ts";
import { median, type Suite, timings } from "../measure.ts";

const CHATS = 200;
const MODEL_MS = 1000;
const LONG_REPLY = "## Part\n\n- **Bold** and `code`, with a [link](https://example.com/a) in a line.\n\n".repeat(400);
const AWKWARD_REPLIES = {
  "emphasis 3,000 deep": "*a ".repeat(3000) + "b* ".repeat(3000),
  "a table of 120 columns and 22,000 short rows": `${"|a".repeat(120)}\n${"|-".repeat(120)}\n${"|b\n".repeat(22_000)}`,
};

export const measure: Suite = async () => {
  const single = await eventToReply("telegram", telegramStage);
  const { telegram, model, running } = startBot({ allow: ["*"] });
  await until(() => telegram.callsTo("getUpdates").length > 1);
  model.fallback = (request) => Bun.sleep(MODEL_MS).then(() => said(request.last));
  const chats = Array.from({ length: CHATS }, (_, index) => telegram.chat(1000 + index));
  const expected = telegram.sent.length + CHATS;
  const start = performance.now();
  for (const chat of chats) chat.say(`chat ${chat.id}`);
  await until(() => telegram.sent.length >= expected).catch(() => undefined);
  const burstMs = performance.now() - start;
  await running.kill("SIGTERM");
  const answered = chats.filter(({ id, received }) => received.length === 1 && received[0].text === `chat ${id}`);

  const awkward = [];
  for (const [name, reply] of Object.entries(AWKWARD_REPLIES)) {
    const value = median(await timings(5, () => split(formatted(reply), LIMITS.room)));
    awkward.push({ name: `rendering and splitting ${name}`, value, unit: "ms", atMost: 250 });
  }
  return [
    ...single,
    {
      name: `${CHATS} chats at once, answered rightly and once`,
      value: answered.length,
      unit: "chats",
      atLeast: CHATS,
    },
    {
      name: `${CHATS} chats at once, until the last reply`,
      value: burstMs,
      unit: "ms",
      note: `the model takes ${MODEL_MS} ms`,
    },
    {
      name: "rendering and splitting 32 KB of Markdown",
      value: median(await timings(20, () => split(formatted(LONG_REPLY), LIMITS.room))),
      unit: "ms",
      atMost: 50,
    },
    ...awkward,
  ];
};
