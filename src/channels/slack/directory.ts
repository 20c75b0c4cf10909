// Who and where Slack's ids are. Each is looked up once.
import * as v from "valibot";
import { type Api, answerOf } from "./api.ts";

export interface Target {
  channel: string;
  thread_ts?: string;
}

const Opened = v.object({ channel: v.object({ id: v.string() }) });

export const isDirect = (channel: string): boolean => channel.startsWith("D");
const isPerson = (id: string): boolean => /^[UW]/.test(id);

/** A direct message is addressed by its person, and not by its channel. */
export function addressOf({ channel, thread_ts }: Target, user: string): string {
  const chat = isDirect(channel) ? user : channel;
  return thread_ts === undefined ? chat : `${chat}:${thread_ts}`;
}

export class Directory {
  readonly #directChannels = new Map<string, string>();
  readonly #names = new Map<string, string>();

  constructor(private readonly api: Api) {}

  /** Spares the look-up of a person's channel with the bot. */
  remember(user: string, channel: string): void {
    if (isDirect(channel)) this.#directChannels.set(user, channel);
  }

  async targetOf(address: string): Promise<Target> {
    const [chat = "", thread_ts] = address.split(":");
    if (isPerson(chat) && !this.#directChannels.has(chat))
      this.remember(chat, answerOf(Opened, await this.api.conversations.open({ users: chat })).channel.id);
    return { channel: this.#directChannels.get(chat) ?? chat, thread_ts };
  }

  /** Of a person or a channel. No message waits for a second try, so the id stands in when Slack does not say. */
  async nameOf(id: string): Promise<string> {
    const name = this.#names.get(id) ?? (await this.#lookUp(id).catch(() => undefined));
    if (name) this.#names.set(id, name);
    return name || id;
  }

  async #lookUp(id: string): Promise<string | undefined> {
    if (!isPerson(id)) return (await this.api.conversations.info({ channel: id })).channel?.name;
    const { user } = await this.api.users.info({ user: id });
    return user?.profile?.display_name || user?.real_name || user?.name;
  }
}
