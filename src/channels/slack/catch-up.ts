// Finds what was said while no socket was open, which Slack does not promise to send later.
import { DAY, HOUR } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { chatOf } from "../chat/address.ts";
import { isRefusal } from "../chat/errors.ts";
import type { Listener } from "../chat/messenger.ts";
import type { Api } from "./api.ts";
import type { Directory } from "./directory.ts";
import { type Ask, pages, recent } from "./history.ts";
import { compareTs, type Message, timeOf, tsAt } from "./shapes.ts";

/** How far the very first start looks back, which is as long as a pairing code lasts. */
const FIRST_LOOK_MS = HOUR;
/** A thread that is far up its chat costs a request of its own, for this long after it was last used. */
const THREAD_MS = 30 * DAY;

export interface Missed {
  channel: string;
  message: Message;
}

export class CatchUp {
  readonly #positions: Map<string, string>;
  readonly #cursor: string | undefined;

  constructor(
    private readonly wire: { api: Api; directory: Directory; ask: Ask; warn(text: string): void },
    private readonly listener: Listener,
    private readonly now: number,
  ) {
    this.#positions = new Map(listener.positions().map(({ address, position }) => [address, position]));
    this.#cursor = listener.cursor();
  }

  /** Oldest first. Strangers' chats are worth a look for a pairing code. */
  async missed(self: string, withStrangers: boolean): Promise<Missed[]> {
    const people = (await this.#unlessRefused(this.#people())).filter(
      (id) => withStrangers || this.listener.admits(id),
    );
    const all: Missed[] = [];
    for (const chat of new Set([...people, ...this.#positions.keys().map(chatOf)]))
      all.push(...(await this.#unlessRefused(this.#missedIn(chat, self))));
    return all.sort((a, b) => compareTs(a.message.ts, b.message.ts));
  }

  #since(address: string): string {
    return this.#positions.get(address) ?? this.#cursor ?? tsAt(this.now - FIRST_LOOK_MS);
  }

  /** A channel that the bot has left, or a thread that was deleted, holds up nothing else. */
  #unlessRefused<T>(work: Promise<T[]>): Promise<T[]> {
    return work.catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
      this.wire.warn(`some history could not be read: ${messageOf(error)}`);
      return [];
    });
  }

  /** Everyone who has a chat with the bot. */
  async #people(): Promise<string[]> {
    const { api, directory, ask } = this.wire;
    const people: string[] = [];
    for await (const { channels = [] } of pages((cursor) => api.conversations.list({ types: "im", cursor }), ask)) {
      for (const { id, user } of channels) {
        if (!id || !user) continue;
        directory.remember(user, id);
        people.push(user);
      }
    }
    return people;
  }

  async #missedIn(chat: string, self: string): Promise<Missed[]> {
    const { api, directory, ask } = this.wire;
    const { channel } = await ask(() => directory.targetOf(chat));
    const top = await recent(api, { channel }, this.#since(chat), ask);
    const found = this.#newOnes(top, chat, self).filter(({ ts, thread_ts = ts }) => thread_ts === ts);
    for (const thread_ts of this.#threadsToRead(chat, top)) {
      const address = `${chat}:${thread_ts}`;
      const replies = await this.#unlessRefused(recent(api, { channel, thread_ts }, this.#since(address), ask));
      found.push(...this.#newOnes(replies, address, self).filter(({ ts }) => ts !== thread_ts));
    }
    return found.map((message) => ({ channel, message }));
  }

  /** At the very first start, what the bot has written under was answered by an earlier installation. */
  #newOnes(messages: readonly Message[], address: string, self: string): Message[] {
    const own = this.#cursor === undefined ? messages.filter(({ user }) => user === self).map(({ ts }) => ts) : [];
    const since = Math.max(...[this.#since(address), ...own].map(Number));
    return messages.filter(({ ts }) => Number(ts) > since);
  }

  /** A chat's history shows no replies, but does show when each of its messages last had one. */
  #threadsToRead(chat: string, top: readonly Message[]): string[] {
    const grown = top.filter(
      ({ ts, reply_count, latest_reply }) =>
        reply_count > 0 && (!latest_reply || compareTs(latest_reply, this.#since(`${chat}:${ts}`)) > 0),
    );
    const seen = new Set(top.map(({ ts }) => ts));
    const further = [...this.#positions].flatMap(([address, position]) => {
      const [its, root] = address.split(":");
      return its === chat && root && !seen.has(root) && timeOf(position) > this.now - THREAD_MS ? root : [];
    });
    return [...grown.map(({ ts }) => ts), ...further];
  }
}
