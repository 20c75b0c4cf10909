// Between addresses and Discord's channels. A private chat's address is its account's id, a server channel's is
// "c" and its id, and a thread's is its channel's address, a colon and its id.
import * as v from "valibot";
import { chatOf } from "../chat/address.ts";
import { isRefusal } from "../chat/errors.ts";
import type { ChatEvent } from "../chat/events.ts";
import type { Api } from "./api.ts";
import { Channel, Identified, Roles, Threads } from "./payloads.ts";

export type Place = Pick<ChatEvent, "address" | "isGroup" | "names">;

const THREAD_TYPES = [10, 11, 12];
const MAX_REMEMBERED = 10_000;

/** Remembers answers, and not failures. */
class Memo<T> extends Map<string, T> {
  keep(id: string, value: T): T {
    if (this.size >= MAX_REMEMBERED) this.clear();
    this.set(id, value);
    return value;
  }

  async or(id: string, ask: () => Promise<T>): Promise<T> {
    return this.get(id) ?? this.keep(id, await ask());
  }
}

/** What the bot may not see must not hold up what it may. */
function unlessRefused<T>(answer: Promise<T>): Promise<T | undefined> {
  return answer.catch((error: unknown) => (isRefusal(error) ? undefined : Promise.reject(error)));
}

export function isInServer(address: string): boolean {
  return address.startsWith("c");
}

export class Places {
  readonly #privateChannels = new Memo<string>();
  readonly #channels = new Memo<Channel>();
  readonly #roles = new Memo<v.InferOutput<typeof Roles>>();

  constructor(private readonly api: Api) {}

  async channelAt(address: string): Promise<string> {
    if (isInServer(address)) return address.replace(/^c(\d+:)?/, "");
    return this.#privateChannels.or(address, async () => {
      const channel = await this.api.request("Post", "/users/@me/channels", { body: { recipient_id: address } });
      return v.parse(Identified, channel).id;
    });
  }

  withAccount(accountId: string, channelId: string): Place {
    this.#privateChannels.keep(accountId, channelId);
    return { address: accountId };
  }

  async inServer(channelId: string): Promise<Place> {
    const { type, name, parent_id } = await this.#channel(channelId);
    if (!parent_id || !THREAD_TYPES.includes(type))
      return { address: `c${channelId}`, isGroup: true, names: { chat: name ? `#${name}` : undefined } };
    const parent = await this.inServer(parent_id);
    const names = { ...parent.names, thread: name ?? undefined };
    return { address: `${parent.address}:${channelId}`, isGroup: true, names };
  }

  /** A channel that the bot may not see is known by its id alone. */
  async #channel(id: string): Promise<Channel> {
    return (
      (await unlessRefused(this.#channels.or(id, () => this.api.get(Channel, `/channels/${id}`)))) ?? { id, type: 0 }
    );
  }

  /** Discord gives a bot a role with its own name, which people mention as often as the bot. */
  async roleOf(botId: string, channelId: string): Promise<string | undefined> {
    const { guild_id } = await this.#channel(channelId);
    if (!guild_id) return undefined;
    const roles = await unlessRefused(this.#roles.or(guild_id, () => this.api.get(Roles, `/guilds/${guild_id}/roles`)));
    return roles?.find(({ tags }) => tags?.bot_id === botId)?.id;
  }

  /** The addresses of the channels that these are in, and of those channels' open threads. */
  async around(addresses: readonly string[]): Promise<string[]> {
    const chats = new Set(addresses.filter(isInServer).map(chatOf));
    const servers = new Set<string | undefined>();
    for (const chat of chats) servers.add((await this.#channel(await this.channelAt(chat))).guild_id);
    const found = [...chats];
    for (const server of servers) {
      if (server === undefined) continue;
      const open = await unlessRefused(this.api.get(Threads, `/guilds/${server}/threads/active`));
      for (const { id, parent_id } of open?.threads ?? [])
        if (chats.has(`c${parent_id}`)) found.push(`c${parent_id}:${id}`);
    }
    return found;
  }
}
