import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { unfenced } from "../../../../base/fence.ts";
import { isPlainImage } from "../../../../base/mime.ts";
import type { FileLink, Item } from "../../../http/shapes.ts";
import { send } from "../api.ts";
import { bytes, moment } from "../format.ts";
import { Icon } from "../ui/icon.tsx";
import { attempt } from "../ui/toasts.tsx";
import { Approval } from "./approval.tsx";
import { CopyButton } from "./code.tsx";
import { Buttons, type RunCommand } from "./commands.tsx";
import { Ending } from "./ending.tsx";
import { Markdown } from "./markdown.tsx";
import { ToolCall } from "./tool-call.tsx";

/** A longer pause between two rows is marked with the time. */
const PAUSE_MS = 30 * 60 * 1000;

interface ItemsProps {
  items: readonly Item[];
  /** The ids of those that can still be answered. */
  approvals: readonly number[];
  isRunning: boolean;
  /** The ending of the newest turn, which can be taken up again. */
  retryable: Item | undefined;
  at: number | undefined;
  run: RunCommand;
}

/** Files are not kept for ever, so a click first finds out whether this one still is. */
function download(event: Event, { url }: FileLink): void {
  event.preventDefault();
  attempt(async () => {
    await (await send("GET", url)).body?.cancel();
    location.assign(`.${url}`);
  });
}

function Attachment({ file, caption }: { file: FileLink; caption?: string }): VNode {
  const [isPicture, setPicture] = useState(isPlainImage(file.mime));
  const href = `.${file.url}`;
  return (
    <figure>
      <a class={isPicture ? "picture" : "chip"} href={href} onClick={(event) => download(event, file)}>
        {isPicture ? (
          <img src={href} alt={file.name} onError={() => setPicture(false)} />
        ) : (
          [<Icon name="file" />, <span>{file.name}</span>, <small class="muted">{bytes(file.size)}</small>]
        )}
      </a>
      {caption && <figcaption class="muted plain">{caption}</figcaption>}
    </figure>
  );
}

/** The button leads to this Athena whatever host the text names, so a notice that a model wrote cannot lead elsewhere. */
function Notice({ text }: { text: string }): VNode {
  const [before, page, after] = text.split(/\n+https?:\/\/\S+(\/browser\/[\w-]{20,})\n+/);
  if (!page || !before?.startsWith("Sign in to ")) return <p class="plain">{text}</p>;
  return (
    <>
      <p class="plain">{before}</p>
      <div class="buttons">
        <a class="button primary" href={`.${page}`} target="_blank" rel="noopener noreferrer">
          Open the sign-in page
        </a>
      </div>
      <p class="plain">{after}</p>
    </>
  );
}

export function Items({ items, approvals, isRunning, retryable, at, run }: ItemsProps): VNode {
  const results = new Map(items.flatMap((item) => (item.type === "tool" ? [[item.call_id, item]] : [])));
  const called = new Set(
    items.flatMap((item) => (item.type === "assistant" ? (item.calls ?? []) : [])).map(({ id }) => id),
  );
  const view = (item: Item): VNode | null => {
    switch (item.type) {
      case "user":
        return (
          <div class="from-user">
            {item.files?.map((file) => (
              <Attachment key={file.url} file={file} />
            ))}
            {item.context && (
              <details class="context muted">
                <summary>Sent with this message</summary>
                <p class="plain">{unfenced(item.context)}</p>
              </details>
            )}
            {item.text && (
              <p class="bubble plain" dir="auto">
                <span class="visually-hidden">You: </span>
                {item.text}
              </p>
            )}
          </div>
        );
      case "assistant":
        return (
          <div class="from-agent">
            {item.text.trim() && <Markdown text={item.text} />}
            {item.calls?.map((call) => (
              <ToolCall key={call.id} {...call} result={results.get(call.id)} isRunning={isRunning} />
            ))}
            <Buttons buttons={item.buttons} run={run} />
            {!item.calls && <CopyButton text={item.text} label="Copy this reply" />}
          </div>
        );
      case "tool":
        // Its call is on an older page.
        return called.has(item.call_id) ? null : <ToolCall name={item.name} result={item} isRunning={false} />;
      case "notice":
        return (
          <div class="notice">
            <Notice text={item.text} />
            <Buttons buttons={item.buttons} run={run} />
          </div>
        );
      case "file":
        return <Attachment file={item.file} caption={item.caption} />;
      case "approval":
        return <Approval card={item} isOpen={approvals.includes(item.id)} />;
      case "ending":
        return <Ending ending={item} retry={item === retryable ? () => run("/retry") : undefined} />;
      case "skipped":
        return <p class="divider muted">The turn above is left out of the conversation</p>;
    }
  };
  return (
    <>
      {items.map((item, index) => {
        const body = view(item);
        const afterPause = item.created_at - (items[index - 1]?.created_at ?? 0) > PAUSE_MS;
        return (
          body && (
            <div key={item.seq} class={item.seq === at ? "item hit" : "item"}>
              {afterPause && <p class="when muted">{moment(item.created_at)}</p>}
              {body}
            </div>
          )
        );
      })}
    </>
  );
}
