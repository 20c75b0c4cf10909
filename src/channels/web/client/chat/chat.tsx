import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { hasCode, send } from "../api.ts";
import { go } from "../hooks.ts";
import { ask } from "../ui/dialog.tsx";
import { Icon, IconButton } from "../ui/icon.tsx";
import { TopBar } from "../ui/page.tsx";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import { attempt } from "../ui/toasts.tsx";
import { Reply, useCommands } from "./commands.tsx";
import { Composer } from "./composer.tsx";
import type { Draft } from "./drafts.ts";
import { isCommand, isUnnamed, nameChat, sendMessage } from "./sending.ts";
import { Thread } from "./thread.tsx";
import { useSession } from "./use-session.ts";

interface ChatProps {
  id: string;
  /** Its name in the list of chats, which is kept up to date. */
  listedAs: string | undefined;
  /** The `seq` of a search hit to open at. */
  at: number | undefined;
  /** The list of chats may be out of date. */
  onChange(): void;
}

export function Chat({ id, listedAs, at, onChange }: ChatProps): VNode {
  const session = useSession(id, at);
  const commands = useCommands(() => id, onChange);
  const [sentCount, setSentCount] = useState(0);
  const { timeline, live, error } = session;
  const name = listedAs ?? timeline?.name ?? "Chat";
  const path = `/sessions/${id}`;
  const isGone = hasCode(error, "not_found");
  useEffect(() => {
    if (isGone) onChange();
  }, [isGone]);

  const rename = (): void =>
    ask({
      title: "Rename this chat",
      verb: "Rename",
      field: { label: "Name", value: name },
      async run(value) {
        await send("PATCH", path, { name: value });
        onChange();
      },
    });
  const remove = (): void =>
    ask({
      title: `Delete “${name}”?`,
      verb: "Delete",
      warning: "Its messages, files and tasks go for good.",
      async run() {
        await send("DELETE", path);
        go("");
        onChange();
      },
    });
  const submit = async (draft: Draft): Promise<void> => {
    if (await isCommand(draft)) return commands.run(draft.text);
    if (timeline?.next === 0 && timeline.items.length === 0 && isUnnamed(name))
      await nameChat(draft, id).then(onChange);
    await sendMessage(id, draft);
    commands.dismiss();
    setSentCount((count) => count + 1);
  };
  const stop = (): void => attempt(() => send("POST", `${path}/stop`));

  if (error) {
    return (
      <>
        <TopBar title={name} />
        {isGone ? (
          <Empty icon="trash" title="This chat is gone" hint="It was deleted, or the address is wrong." />
        ) : (
          <Failure error={error} retry={session.reload} />
        )}
      </>
    );
  }
  return (
    <>
      <TopBar title={name}>
        {!session.isConnected && (
          <span class="badge warning" role="status">
            Reconnecting…
          </span>
        )}
        <IconButton icon="pencil" label="Rename this chat" onClick={rename} />
        <IconButton icon="trash" label="Delete this chat" onClick={remove} />
      </TopBar>
      {timeline ? (
        <Thread {...session} timeline={timeline} at={at} sentCount={sentCount} run={commands.run} />
      ) : (
        <div class="scroller">
          <div class="thread">
            <Loading />
          </div>
        </div>
      )}
      {timeline?.next === null ? (
        <div class="dock">
          <a class="button" href={`#/chat/${id}`}>
            <Icon name="down" /> Go to the newest messages
          </a>
        </div>
      ) : (
        <Composer place={id} onSend={submit} onStop={live.status === "running" ? stop : undefined}>
          <Reply {...commands} />
        </Composer>
      )}
    </>
  );
}
