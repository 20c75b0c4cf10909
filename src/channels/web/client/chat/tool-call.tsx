import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Item, ToolStatus } from "../../../http/shapes.ts";
import { number } from "../format.ts";
import { Icon, type IconName } from "../ui/icon.tsx";

const GIST_CHARS = 120;

const STATUSES: Record<ToolStatus, { icon: IconName; label: string }> = {
  ok: { icon: "check", label: "Done" },
  failed: { icon: "alert", label: "Failed" },
  waiting: { icon: "clock", label: "Asked for approval" },
  unknown: { icon: "alert", label: "Outcome unknown" },
};

interface ToolCallProps {
  name: string;
  arguments?: string;
  result: Extract<Item, { type: "tool" }> | undefined;
  isRunning: boolean;
}

function pretty(text: string): string {
  try {
    return /^[[{]/.test(text) ? JSON.stringify(JSON.parse(text), null, 2) : text;
  } catch {
    return text;
  }
}

function leaves(value: unknown): unknown[] {
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(leaves) : [value];
}

export function ToolCall({ name, arguments: args, result, isRunning }: ToolCallProps): VNode {
  const [isOpen, setOpen] = useState(false);
  const status = result && STATUSES[result.status];
  const gist = leaves(JSON.parse(args ?? "{}"))
    .join(" · ")
    .slice(0, GIST_CHARS);
  const section = (heading: string, text: string): VNode[] => [
    <p class="muted">{heading}</p>,
    <pre tabIndex={0}>{pretty(text)}</pre>,
  ];
  return (
    <details class={`tool ${result?.status ?? ""}`} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span role="img" aria-label={status?.label ?? "Running"} title={status?.label}>
          {status ? <Icon name={status.icon} /> : isRunning && <i class="spinner" />}
        </span>
        <code>{name}</code>
        <span class="gist">{gist}</span>
        <Icon name="chevron" />
      </summary>
      {isOpen && args && section("Input", args)}
      {isOpen && result && section(result.ms ? `Result, after ${number(result.ms)} ms` : "Result", result.text)}
    </details>
  );
}
