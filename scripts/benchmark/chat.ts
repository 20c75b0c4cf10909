// The compiled bot between its messenger's fake and a model that answers at once. Times include both fakes' own work.
import { type OpenStage, onStage } from "../../test/chat/stage.ts";
import { median, percentile, residentMiB, type Suite, timings } from "./measure.ts";

const TURNS = 300;
const PEOPLE = Array.from({ length: 20 }, (_, index) => index + 1);

export async function eventToReply(name: string, open: OpenStage): ReturnType<Suite> {
  const { stage, running, stop } = await onStage(name, open, PEOPLE);
  const idle = residentMiB(running.child.pid);
  const turns = await timings(TURNS, async (index) => {
    const { promise, resolve } = Promise.withResolvers();
    stage.onSent = resolve;
    await Promise.all([stage.direct(1 + (index % PEOPLE.length)).say("hello"), promise]);
  });
  await stop("SIGTERM");
  return [
    { name: "event to reply, median", value: median(turns), unit: "ms", atMost: 10, note: `${TURNS} turns` },
    { name: "event to reply, 99th percentile", value: percentile(turns, 0.99), unit: "ms" },
    { name: "idle memory", value: idle, unit: "MiB" },
  ];
}
