// In Responses and Messages a reply is a list of thoughts, texts and calls, which must go back in its order.
// Its text and calls are stored apart, so its layout holds the thoughts and only the places of the rest.
import * as v from "valibot";
import type { Reasoning, ToolCall } from "../store/entries.ts";
import type { AssistantMessage } from "./provider.ts";

/** What joins a reply's texts. */
export const PARAGRAPH_BREAK = "\n\n";

export const Phase = v.fallback(v.optional(v.picklist(["commentary", "final_answer"])), undefined);
const id = v.optional(v.string());
const TextPlace = v.object({ type: v.literal("text"), paragraphs: v.number(), id, phase: Phase });
const CallPlace = v.object({ type: v.literal("call"), id });
export type Place = v.InferOutput<typeof TextPlace | typeof CallPlace>;

export type Part<Thought> =
  | { type: "thought"; thought: Thought }
  | { type: "text"; text: string; id?: string; phase?: v.InferOutput<typeof Phase> }
  | { type: "call"; call: ToolCall; id?: string };

export function placeOfText(text: string): v.InferOutput<typeof TextPlace> {
  return { type: "text", paragraphs: text.split(PARAGRAPH_BREAK).length };
}

/** All of the message's text and calls, whatever `layout` says: they may have been changed since, or have no layout. */
export function partsOf<Thought>(
  message: AssistantMessage,
  layout: Reasoning["details"],
  thought: v.GenericSchema<unknown, Thought>,
): Array<Part<Thought>> {
  const paragraphs = message.text.split(PARAGRAPH_BREAK);
  const calls = [...(message.calls ?? [])];
  const lastText = layout.findLast((detail) => v.is(TextPlace, detail));
  const parts: Array<Part<Thought>> = [];
  const addText = (count: number, labels?: Pick<v.InferOutput<typeof TextPlace>, "id" | "phase">): void => {
    const text = paragraphs.splice(0, count).join(PARAGRAPH_BREAK);
    if (text.trim() !== "") parts.push({ type: "text", text, id: labels?.id, phase: labels?.phase });
  };
  for (const detail of layout) {
    if (v.is(TextPlace, detail)) addText(detail === lastText ? Infinity : detail.paragraphs, detail);
    else if (v.is(CallPlace, detail))
      for (const call of calls.splice(0, 1)) parts.push({ type: "call", call, id: detail.id });
    else if (v.is(thought, detail)) parts.push({ type: "thought", thought: v.parse(thought, detail) });
  }
  addText(Infinity);
  for (const call of calls) parts.push({ type: "call", call });
  // A thought that led to nothing was cut off, and is refused.
  return parts.slice(0, parts.findLastIndex(({ type }) => type !== "thought") + 1);
}
