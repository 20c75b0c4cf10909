// What counts as said in a chat: the messages of the user, of the model and of the host, without tools' traffic.

import * as v from "valibot";

/** A condition on a row of `owned_messages`. */
export const IS_SAID = "role IN ('user', 'assistant')";

/** In such a row, what the channel added, such as a forward. */
export const CONTEXT = "iif(role = 'user', detail ->> 'context', NULL)";

export interface Said {
  id: number;
  seq: number;
  runId: string | null;
  role: "user" | "assistant";
  content: string;
  context: string | null;
  createdAt: number;
}

/** A search's result, as the API gives it. */
export const Hit = v.object({
  session_id: v.string(),
  session_name: v.string(),
  seq: v.number(),
  role: v.string(),
  text: v.string(),
  created_at: v.number(),
});
export type Hit = v.InferOutput<typeof Hit>;

const FENCE = /^<untrusted-\w{24} .*>\n|\n<\/untrusted-\w{24}>\n.*/gm;

/** Its words, with no fence around them. Whoever passes them to a model fences them again. */
export function textOf({ content, context }: Pick<Said, "content" | "context">): string {
  return context ? `${content}\n${context.replace(FENCE, "")}`.trim() : content;
}

/** `matches` are the query's words as `text` spells them. */
export const MarkedHit = v.object({ ...Hit.entries, matches: v.array(v.string()) });
export type MarkedHit = v.InferOutput<typeof MarkedHit>;
