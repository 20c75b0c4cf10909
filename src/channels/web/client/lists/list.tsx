import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { send } from "../api.ts";
import { useResource } from "../hooks.ts";
import { ask } from "../ui/dialog.tsx";
import { IconButton, type IconName } from "../ui/icon.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { attempt } from "../ui/toasts.tsx";

export interface Action {
  icon: IconName;
  verb: string;
  method: "POST" | "DELETE";
  path: string;
  /** Asks first, in these words. */
  warning?: string;
}

export interface Entry {
  key: string | number;
  title: string;
  badge?: { text: string; tone?: "warning" | "danger" | "active" };
  body?: string | null;
  link?: { label: string; href: string };
  facts: Array<string | null | false | undefined>;
  actions: Array<Action | false>;
}

interface ListProps<Data> {
  title: string;
  about: string;
  path: string;
  entries(data: Data): Entry[];
  empty: { icon: IconName; title: string; hint: string };
  /** For what changes by itself. */
  refreshMs?: number;
}

function Row({
  entry: { title, badge, body, link, facts, actions },
  onChange,
}: {
  entry: Entry;
  onChange(): void;
}): VNode {
  const perform = ({ verb, method, path, warning }: Action): void => {
    const run = (): Promise<unknown> => send(method, path).finally(onChange);
    if (warning) ask({ title: `${verb} “${title}”?`, verb, warning, run });
    else attempt(run);
  };
  return (
    <li>
      <div>
        <p>
          {title} {badge && <span class={`badge ${badge.tone ?? ""}`}>{badge.text}</span>}
        </p>
        {body && <p class="body">{body}</p>}
        <p class="muted">{facts.filter(Boolean).join(" · ")}</p>
        {link && <a href={link.href}>{link.label}</a>}
      </div>
      {actions.map(
        (action) =>
          action && (
            <IconButton icon={action.icon} label={`${action.verb}: ${title}`} onClick={() => perform(action)} />
          ),
      )}
    </li>
  );
}

export function List<Data>({ title, about, path, entries, empty, refreshMs }: ListProps<Data>): VNode {
  const resource = useResource<Data>(path);
  useEffect(() => {
    const timer = refreshMs && setInterval(() => document.hidden || resource.reload(), refreshMs);
    return () => clearInterval(timer);
  }, []);
  const rows = (all: Entry[]): VNode =>
    all.length === 0 ? (
      <Empty {...empty} />
    ) : (
      <ul>
        {all.map((entry) => (
          <Row key={entry.key} entry={entry} onChange={resource.reload} />
        ))}
      </ul>
    );
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <p class="muted">{about}</p>
      <div class="card rows">
        <Loaded from={resource}>{(data) => rows(entries(data))}</Loaded>
      </div>
    </section>
  );
}
