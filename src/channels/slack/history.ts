// What a chat or a thread holds.
import type { WebAPICallResult } from "@slack/web-api";
import * as v from "valibot";
import { type Api, answerOf } from "./api.ts";
import type { Target } from "./directory.ts";
import { compareTs, Message } from "./shapes.ts";

const PAGE = 200;
const Page = v.object({ messages: v.array(v.unknown()) });

/** Makes a request, perhaps more than once. */
export type Ask = <T>(request: () => Promise<T>) => Promise<T>;
const once: Ask = (request) => request();

export async function* pages<T extends WebAPICallResult>(
  request: (cursor?: string) => Promise<T>,
  ask: Ask,
): AsyncGenerator<T> {
  let cursor: string | undefined;
  do {
    const page = await ask(() => request(cursor));
    yield page;
    cursor = page.response_metadata?.next_cursor;
  } while (cursor);
}

/** One that cannot be read does not keep the others from being read. */
function messagesIn(page: unknown): Message[] {
  const parsed = answerOf(Page, page).messages.map((message) => v.safeParse(Message, message));
  return parsed.flatMap(({ success, output }) => (success ? output : []));
}

/** Every message after `since`, and some from before it: of a chat, the rest of the last page. */
export async function recent(api: Api, { channel, thread_ts }: Target, since: string, ask = once): Promise<Message[]> {
  const common = { channel, limit: PAGE, include_all_metadata: true };
  const request = (cursor?: string): Promise<WebAPICallResult> =>
    thread_ts === undefined
      ? api.conversations.history({ ...common, cursor })
      : api.conversations.replies({ ...common, cursor, ts: thread_ts, oldest: since });
  const messages: Message[] = [];
  for await (const page of pages(request, ask)) {
    messages.push(...messagesIn(page));
    // A chat is read from its newest message, and a thread from its oldest.
    if (thread_ts === undefined && compareTs(messages.at(-1)?.ts ?? since, since) <= 0) break;
  }
  return messages;
}

export async function rootOf(api: Api, channel: string, ts: string): Promise<Message | undefined> {
  return messagesIn(await api.conversations.replies({ channel, ts, limit: 1 })).find((message) => message.ts === ts);
}
