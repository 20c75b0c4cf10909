import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { SIGNED_OUT } from "../api.ts";
import { explain } from "../format.ts";
import { useWindowEvent } from "../hooks.ts";
import { IconButton } from "./icon.tsx";

const TOAST = "athena-toast";
const SHOWN_MS = 8000;
const MOST_AT_ONCE = 2;

interface Toast {
  text: string;
  /** One that leads somewhere is news, and replaces earlier news from the same place. */
  link?: { label: string; href: string };
}

export function toast(detail: Toast): void {
  dispatchEvent(new CustomEvent(TOAST, { detail }));
}

/** Does something that the user asked for, and tells them if it fails. */
export function attempt(work: () => Promise<unknown>): void {
  work().catch((error: unknown) => toast({ text: explain(error) }));
}

export function Toasts(): VNode {
  const [toasts, setToasts] = useState<Toast[]>([]);
  const dismiss = (gone: Toast): void => setToasts((all) => all.filter((one) => one !== gone));
  useWindowEvent(TOAST, (event) => {
    if (!(event instanceof CustomEvent)) return;
    const added: Toast = event.detail;
    const isKept = ({ link }: Toast): boolean => !link || link.href !== added.link?.href;
    setToasts((all) => [...all.filter(isKept), added].slice(-MOST_AT_ONCE));
    setTimeout(() => dismiss(added), SHOWN_MS);
  });
  useWindowEvent(SIGNED_OUT, () => setToasts((all) => all.filter(({ link }) => !link)));
  return (
    <div class="toasts" role="status">
      {toasts.map((one) => (
        <div class="toast" key={one}>
          {one.link ? (
            <a href={one.link.href} onClick={() => dismiss(one)}>
              <span dir="auto">{one.text}</span>
              <span>{one.link.label}</span>
            </a>
          ) : (
            <p>{one.text}</p>
          )}
          <IconButton icon="close" label="Dismiss" onClick={() => dismiss(one)} />
        </div>
      ))}
    </div>
  );
}
