import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Icon } from "./icon.tsx";

export const SIDEBAR_ID = "sidebar";

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Athena`;
  }, [title]);
}

/** The bar at the top of every view. On a phone it holds the button that opens the sidebar. */
export function TopBar({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  useTitle(title);
  return (
    <header class="top-bar">
      <button type="button" class="square quiet menu" aria-label="Menu" popovertarget={SIDEBAR_ID}>
        <Icon name="menu" />
      </button>
      <h1 dir="auto">{title}</h1>
      {children}
    </header>
  );
}

interface PageProps {
  title: string;
  wide?: boolean;
  controls?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, wide, controls, children }: PageProps): VNode {
  return (
    <>
      <TopBar title={title}>{controls}</TopBar>
      <div class="scroller" tabIndex={0} role="region" aria-label={`${title} page`}>
        <div class={wide ? "page wide" : "page"}>{children}</div>
      </div>
    </>
  );
}
