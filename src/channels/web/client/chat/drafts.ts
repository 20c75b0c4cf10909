// What is written and not yet sent, for each chat. Its words outlive a reload, and its files a visit elsewhere.
import { useState } from "preact/hooks";
import { useWindowEvent } from "../hooks.ts";
import { keep, kept } from "../tab.ts";

const EDITED = "athena-draft";
const attached = new Map<string, readonly File[]>();

export interface Draft {
  text: string;
  files: readonly File[];
  /** Stays the same until the draft is edited, so sending it again after a lost answer does no harm. */
  key: string;
}

function draftIn(place: string): Draft {
  return { ...kept(`draft/${place}`, { text: "", key: "" }), files: attached.get(place) ?? [] };
}

export function editDraft(place: string, change: Partial<Omit<Draft, "key">>): void {
  const { text, files } = { ...draftIn(place), ...change };
  attached.set(place, files);
  keep(`draft/${place}`, { text, key: crypto.getRandomValues(new Uint32Array(4)).join("-") });
  dispatchEvent(new Event(EDITED));
}

/** Whatever was typed or attached while `sent` was on its way stays. */
export function clearSent(place: string, sent: Draft): void {
  const { text, files } = draftIn(place);
  editDraft(place, {
    text: text.startsWith(sent.text) ? text.slice(sent.text.length) : text,
    files: files.filter((file) => !sent.files.includes(file)),
  });
}

export function moveDraft(from: string, to: string): void {
  editDraft(to, draftIn(from));
  editDraft(from, { text: "", files: [] });
}

export function useDraft(place: string): Draft {
  const [, setEdits] = useState(0);
  useWindowEvent(EDITED, () => setEdits((edits) => edits + 1));
  return draftIn(place);
}
