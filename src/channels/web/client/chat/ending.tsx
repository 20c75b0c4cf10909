import type { VNode } from "preact";
import { sentence } from "../../../../base/sentence.ts";
import type { Item } from "../../../http/shapes.ts";
import { Icon } from "../ui/icon.tsx";
import { attempt } from "../ui/toasts.tsx";
import { Markdown } from "./markdown.tsx";

interface EndingProps {
  ending: Extract<Item, { type: "ending" }>;
  retry: (() => Promise<unknown>) | undefined;
}

export function Ending({ ending: { status, error, text }, retry }: EndingProps): VNode {
  return (
    <>
      {text && <Markdown text={text} />}
      <div class={status === "error" ? "ending error" : "ending"}>
        <p>{status === "stopped" ? "Stopped." : sentence(error ?? "This turn ended at a limit")}</p>
        {retry && (
          <button type="button" onClick={() => attempt(retry)}>
            <Icon name="retry" /> {status === "error" ? "Retry" : "Carry on"}
          </button>
        )}
      </div>
    </>
  );
}
