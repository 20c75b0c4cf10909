// What a tab keeps through a reload. All of it belongs to one user.
import type { Me } from "../../http/shapes.ts";

const USER = "user";

export function kept<Value>(name: string, otherwise: Value): Value {
  const stored = sessionStorage.getItem(`athena:${name}`);
  return stored === null ? otherwise : JSON.parse(stored);
}

export function keep(name: string, value: unknown): void {
  sessionStorage.setItem(`athena:${name}`, JSON.stringify(value));
}

/** Loading the page again drops what only memory holds: files, notes and dialogs. */
export function wipeTab(): void {
  sessionStorage.clear();
  location.reload();
}

/** False if the tab was another user's, in which case it is being wiped. */
export function claimTab({ identities }: Me): boolean {
  const last = kept(USER, identities);
  const isOwn = last.length === 0 || last.some((identity) => identities.includes(identity));
  if (isOwn) keep(USER, identities);
  else wipeTab();
  return isOwn;
}
