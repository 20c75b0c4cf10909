import type { VNode } from "preact";

const PATHS = {
  alert: "M12 8v5m0 3.5v.01M3 12a9 9 0 1 0 18 0 9 9 0 0 0-18 0",
  bell: "M5 17h14l-1.5-3v-4a5.5 5.5 0 0 0-11 0v4zm5 3.5h4",
  book: "M12 6.5C10 5 7 4.5 3.5 5v13c3.5-.5 6.5 0 8.5 1.5 2-1.5 5-2 8.5-1.5V5C17 4.5 14 5 12 6.5v13",
  chart: "M4 4v16h16M9 16v-4m4.5 4V7m4.5 9v-6",
  check: "m5 12.5 4.5 4.5L19 7.5",
  chevron: "m9.5 6 6 6-6 6",
  clip: "m19 11.5-6.7 6.7a4.6 4.6 0 0 1-6.5-6.5l7-7a3 3 0 0 1 4.3 4.3l-6.8 6.8a1.4 1.4 0 0 1-2-2L14.5 7.6",
  clock: "M12 7.5V12l3 2M3 12a9 9 0 1 0 18 0 9 9 0 0 0-18 0",
  close: "m6 6 12 12M18 6 6 18",
  copy: "M9 9h11v11H9zm-4 6H4V4h11v1",
  down: "M12 5v14m-6-6 6 6 6-6",
  file: "M6 3h8l4.5 4.5V21H6zm7.5 0v5h5",
  key: "M11.5 12.5 20 4m-3.5 3.5 3 3M4 15.5a4.5 4.5 0 1 0 9 0 4.5 4.5 0 0 0-9 0",
  leave: "M10 4H5v16h5m5-12 4 4-4 4m4-4H9",
  mark: "M7 4h10v16l-5-4-5 4z",
  menu: "M4 7h16M4 12h16M4 17h16",
  pause: "M9 6v12m6-12v12",
  pencil: "m4 20 1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  play: "M8 5.5v13l10.5-6.5z",
  plus: "M12 5v14M5 12h14",
  retry: "M5 5v4.5h4.5M5.3 9.5a7.5 7.5 0 1 1-.3 4.5",
  search: "m20 20-4.7-4.7M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 0 0-13 0",
  shield: "M12 3 5 6v6c0 4 2.5 7 7 9 4.5-2 7-5 7-9V6z",
  stop: "M7 7h10v10H7z",
  trash: "M4.5 7h15M9.5 7V4h5v3m-8 0 .8 13h9.4l.8-13",
  up: "M12 19V5m-6 6 6-6 6 6",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  class?: string;
  onClick(): void;
}

export function IconButton({ icon, label, class: kind = "quiet", onClick }: IconButtonProps): VNode {
  return (
    <button type="button" class={`square ${kind}`} aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

export function Logo(): VNode {
  return <img class="logo" src="icon.svg" alt="" />;
}
