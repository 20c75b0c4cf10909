// An address is a private chat's id, which is also its user's, and in a topic a colon and the topic's id.
import type { Origin } from "../../store/inbox.ts";

export const CHANNEL = "telegram";

export interface Target {
  chat_id: number;
  message_thread_id?: number;
}

export function addressOf({ chat, message_thread_id }: { chat: { id: number }; message_thread_id?: number }): string {
  return message_thread_id === undefined ? String(chat.id) : `${chat.id}:${message_thread_id}`;
}

export function targetOf(address: string): Target {
  const [chat, topic] = address.split(":");
  return { chat_id: Number(chat), message_thread_id: topic === undefined ? undefined : Number(topic) };
}

export function originOf(address: string): Origin {
  return { transport: CHANNEL, replyTo: { channel: CHANNEL, address } };
}
