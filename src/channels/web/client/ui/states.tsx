// How anything looks while it loads, when it fails and when it is empty.
import type { ComponentChildren, VNode } from "preact";
import { explain } from "../format.ts";
import type { Resource } from "../hooks.ts";
import { Icon, type IconName } from "./icon.tsx";

export function Loading(): VNode {
  return (
    <div class="skeleton" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Failure({ error, retry }: { error: unknown; retry(): void }): VNode {
  return (
    <div class="empty" role="alert">
      <Icon name="alert" />
      <p>{explain(error)}</p>
      <button type="button" onClick={retry}>
        Try again
      </button>
    </div>
  );
}

export function Empty({ icon, title, hint }: { icon: IconName; title: string; hint: string }): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <p>{title}</p>
      <p class="muted">{hint}</p>
    </div>
  );
}

export function Loaded<Data>({
  from,
  children,
}: {
  from: Resource<Data>;
  children(data: Data): ComponentChildren;
}): VNode {
  if (from.data !== undefined) return <>{children(from.data)}</>;
  return from.error ? <Failure error={from.error} retry={from.reload} /> : <Loading />;
}
