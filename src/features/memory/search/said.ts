// What counts as said in a chat: the messages of the user, of the model and of the host, without tools' traffic.

/** Of `messages`. */
export const IS_SAID = "role IN ('user', 'assistant')";

/** Of `messages`: what the channel added, such as a forward. */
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

const FENCE = /^<untrusted-\w{24} .*>\n|\n<\/untrusted-\w{24}>\n.*/gm;

/** Its words, with no fence around them. Whoever passes them to a model fences them again. */
export function textOf({ content, context }: Pick<Said, "content" | "context">): string {
  return context ? `${content}\n${context.replace(FENCE, "")}`.trim() : content;
}
