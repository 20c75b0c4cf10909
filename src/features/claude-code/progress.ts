// Every step is a passing line for whoever watches. A phone gets a message now and then, at growing intervals.
import { backoff, MINUTE, SECOND } from "../../base/clock.ts";
import { count, excerpt, printable, redact } from "../../base/text.ts";
import type { Services } from "../../engine/services.ts";
import type { ToolContext } from "../../engine/tool.ts";

const FIRST_NOTICE_MS = 15 * SECOND;
const MAX_GAP_MS = 10 * MINUTE;

export function progressReporter(
  { config, clock }: Pick<Services, "config" | "clock">,
  context: ToolContext,
): (activity: string) => void {
  let steps = 0;
  let notices = 0;
  let noticeAt = clock.now() + FIRST_NOTICE_MS;
  return (activity) => {
    if (context.signal.aborted) return;
    const line = excerpt(printable(redact(activity, config.secrets)), 160);
    steps++;
    context.progress(line);
    if (clock.now() < noticeAt) return;
    noticeAt = clock.now() + backoff(notices++, MINUTE, MAX_GAP_MS);
    context.notify(`${context.session.name} is at work (${count(steps, "step")}; /stop ends it).\n${line}`);
  };
}
