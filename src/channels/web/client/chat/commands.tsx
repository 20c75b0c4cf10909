// Slash commands. Their replies are no part of the session, so each is shown above the composer until the next message.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Button, CommandReply } from "../../../http/shapes.ts";
import { go } from "../hooks.ts";
import { IconButton } from "../ui/icon.tsx";
import { attempt } from "../ui/toasts.tsx";
import { runCommand } from "./sending.ts";

export type RunCommand = (text: string) => Promise<void>;

interface Commands {
  reply: CommandReply | undefined;
  run: RunCommand;
  dismiss(): void;
}

export function useCommands(sessionId: () => string, onChange: () => void): Commands {
  const [reply, setReply] = useState<CommandReply>();
  const run = async (text: string): Promise<void> => {
    const answer = await runCommand(sessionId(), text);
    setReply(answer.started ? undefined : answer);
    onChange();
    if (answer.session) go(`chat/${answer.session.id}`);
  };
  return { reply, run, dismiss: () => setReply(undefined) };
}

export function Buttons({ buttons, run }: { buttons: readonly Button[] | undefined; run: RunCommand }): VNode | null {
  if (!buttons?.length) return null;
  return (
    <div class="buttons">
      {buttons.map(({ label, command }) => (
        <button key={command} type="button" onClick={() => attempt(() => run(command))}>
          {label}
        </button>
      ))}
    </div>
  );
}

export function Reply({ reply, run, dismiss }: Commands): VNode {
  return (
    <div role="status">
      {reply && (
        <div class="command-reply">
          <div tabIndex={0}>
            <p class="plain">{reply.text}</p>
            <Buttons buttons={reply.buttons} run={run} />
          </div>
          <IconButton icon="close" label="Dismiss" onClick={dismiss} />
        </div>
      )}
    </div>
  );
}
