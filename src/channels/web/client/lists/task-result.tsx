import type { VNode } from "preact";
import type { Timeline } from "../../../http/shapes.ts";
import { Markdown } from "../chat/markdown.tsx";
import { useResource } from "../hooks.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

function result({ items }: Timeline): VNode {
  const last = items.findLast((item) => item.type === "assistant");
  if (last?.text && !last.calls) return <Markdown text={last.text} />;
  return <Empty icon="clock" title="It left no result" hint="The chat that it reports to says how it ended." />;
}

/** `id` is the task's own session, and `chatId` the one that it reports to. */
export function TaskResult({ id, chatId }: { id: string; chatId: string }): VNode {
  const timeline = useResource<Timeline>(`/sessions/${id}/timeline`);
  return (
    <Page title="Task result">
      <Loaded from={timeline}>{result}</Loaded>
      <a class="button" href={`#/chat/${chatId}`}>
        Go to its chat
      </a>
    </Page>
  );
}
