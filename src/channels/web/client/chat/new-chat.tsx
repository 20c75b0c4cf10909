import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { go } from "../hooks.ts";
import { Logo } from "../ui/icon.tsx";
import { TopBar } from "../ui/page.tsx";
import { Reply, useCommands } from "./commands.tsx";
import { Composer } from "./composer.tsx";
import { type Draft, isCommand, nameChat, sendMessage, spareChat } from "./sending.ts";

const IDEAS = [
  "Remind me to stretch every weekday at 3pm",
  "I had porridge and a banana for breakfast",
  "What should I train today?",
  "Remember that I am vegetarian",
];

/** No session exists until a message or a command needs one. */
export function NewChat({ onChange }: { onChange(): void }): VNode {
  const created = useRef<string>(undefined);
  /** Only a message claims its chat: after a command, another tab may take it. */
  const isClaimed = useRef(false);
  const [idea, setIdea] = useState<{ text: string }>();
  const commands = useCommands(() => created.current ?? "", onChange);
  const submit = async (draft: Draft): Promise<void> => {
    created.current = await nameChat(draft, isClaimed.current ? created.current : await spareChat());
    isClaimed.current = !isCommand(draft);
    onChange();
    if (isCommand(draft)) return commands.run(draft.text);
    await sendMessage(created.current, draft);
    go(`chat/${created.current}`);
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
      <Composer storageKey="new" suggestion={idea} onSend={submit}>
        <Reply {...commands} />
      </Composer>
    </>
  );
}
