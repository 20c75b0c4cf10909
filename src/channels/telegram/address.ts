export function addressOf({ chat, message_thread_id }: { chat: { id: number }; message_thread_id?: number }): string {
  return message_thread_id === undefined ? String(chat.id) : `${chat.id}:${message_thread_id}`;
}

export function targetOf(address: string): { chat_id: number; message_thread_id?: number } {
  const [chat, topic] = address.split(":");
  return { chat_id: Number(chat), message_thread_id: topic === undefined ? undefined : Number(topic) };
}

/** The id of the draft that shows a run. It is the same in every process, so a stop button outlives a restart. */
export function draftId(runId: string): number {
  return (Bun.hash.crc32(runId) >>> 1) + 1;
}
