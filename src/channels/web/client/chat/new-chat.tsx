import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { go } from "../hooks.ts";
import { Logo } from "../ui/icon.tsx";
import { TopBar } from "../ui/page.tsx";
import { Reply, useCommands } from "./commands.tsx";
import { Composer } from "./composer.tsx";
import { type Draft, moveDraft } from "./drafts.ts";
import { chatFor, isCommand, sendMessage } from "./sending.ts";

const PLACE = "new";
const IDEAS = [
  "Remind me to stretch every weekday at 3pm",
  "I had porridge and a banana for breakfast",
  "What should I train today?",
  "Remember that I am vegetarian",
];

/** No session exists until a message or a command needs one. */
export function NewChat({ onChange }: { onChange(): void }): VNode {
  const created = useRef<string>(undefined);
  const [idea, setIdea] = useState<{ text: string }>();
  const commands = useCommands(() => created.current ?? "", onChange);
  const submit = async (draft: Draft): Promise<void> => {
    const from = location.hash;
    const message = (await isCommand(draft)) ? undefined : draft;
    const id = await chatFor(message);
    created.current = id;
    onChange();
    if (!message) return commands.run(draft.text);
    await sendMessage(id, message);
    if (location.hash !== from) return;
    // This box takes keys until the page changes.
    addEventListener("hashchange", () => moveDraft(PLACE, id), { once: true });
    go(`chat/${id}`);
  };
  return (
    <>
      <TopBar title="New chat" />
      <div class="scroller">
        <div class="welcome">
          <Logo />
          <h2>What can I do for you?</h2>
          <div class="ideas">
            {IDEAS.map((text) => (
              <button key={text} type="button" onClick={() => setIdea({ text })}>
                {text}
              </button>
            ))}
          </div>
        </div>
      </div>
      <Composer place={PLACE} suggestion={idea} onSend={submit}>
        <Reply {...commands} />
      </Composer>
    </>
  );
}
