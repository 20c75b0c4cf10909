import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Command } from "../../../http/shapes.ts";
import { useResource } from "../hooks.ts";

export const MENU_ID = "command-menu";
const HELP: Command = { name: "help", summary: "List the commands" };

interface Menu {
  view: VNode | undefined;
  /** The id of the highlighted option, while the menu is open. */
  activeId: string | undefined;
  /** True if the menu used the key. */
  onKey(key: string): boolean;
}

/** Offers the commands whose names begin with what was typed. */
export function useCommandMenu(text: string, setText: (text: string) => void): Menu {
  const known = useResource<{ commands: Command[] }>("/commands").data?.commands ?? [];
  const [moved, setMoved] = useState({ text, by: 0, isDismissed: false });
  const { by, isDismissed } = moved.text === text ? moved : { by: 0, isDismissed: false };
  const typed = isDismissed ? undefined : /^\/(\w*)$/.exec(text)?.[1]?.toLowerCase();
  const matches = typed === undefined ? [] : [...known, HELP].filter(({ name }) => name.startsWith(typed));
  const active = matches.at(by % matches.length);
  const activeId = active && `${MENU_ID}-${active.name}`;
  useEffect(() => document.getElementById(activeId ?? "")?.scrollIntoView({ block: "nearest" }), [activeId]);

  const onKey = (key: string): boolean => {
    if (!active || (key === "Enter" && active.name === typed)) return false;
    if (key === "Enter" || key === "Tab") setText(`/${active.name} `);
    else if (key === "Escape") setMoved({ text, by, isDismissed: true });
    else if (key === "ArrowDown" || key === "ArrowUp")
      setMoved({ text, by: by + (key === "ArrowUp" ? -1 : 1), isDismissed });
    else return false;
    return true;
  };
  const view = active && (
    <ul id={MENU_ID} role="listbox" aria-label="Commands" tabIndex={0}>
      {matches.map((command) => (
        <li
          key={command.name}
          id={`${MENU_ID}-${command.name}`}
          role="option"
          aria-selected={command === active}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => setText(`/${command.name} `)}
        >
          <b>/{command.name}</b> <span class="muted">{command.summary}</span>
          {command.usage && <code class="muted">{command.usage}</code>}
        </li>
      ))}
    </ul>
  );
  return { view, activeId, onKey };
}
