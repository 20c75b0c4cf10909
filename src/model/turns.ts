// Mistral's and Gemma's templates refuse a conversation unless the user and the assistant take turns in it.
import type { Message, UserMessage } from "./provider.ts";

/** The templates count a call and its result as part of the reply that is still to come. */
const NO_REPLY: Message = { role: "assistant", text: "(I had not replied yet.)" };
const NO_QUESTION: Message = { role: "user", text: "(The user said nothing here.)" };

function joined(first: UserMessage, second: UserMessage): UserMessage {
  const images = [...(first.images ?? []), ...(second.images ?? [])];
  return { role: "user", text: `${first.text}\n\n${second.text}`, images: images.length > 0 ? images : undefined };
}

/** `messages` begin a conversation, or follow a message of the assistant's. Nothing in them is lost or reordered. */
export function takingTurns(messages: readonly Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role === "user" && last?.role === "user") {
      turns[turns.length - 1] = joined(last, message);
      continue;
    }
    if (message.role === "user" && last?.role === "tool") turns.push(NO_REPLY);
    if (message.role === "assistant" && (last?.role ?? "assistant") === "assistant") turns.push(NO_QUESTION);
    turns.push(message);
  }
  return turns;
}
