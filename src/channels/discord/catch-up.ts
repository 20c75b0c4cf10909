// What was said while no session was open, read from the history of each chat that is let in.
import * as v from "valibot";
import { messageOf } from "../../base/errors.ts";
import type { App } from "../../features/app.ts";
import { isRefusal } from "../chat/errors.ts";
import type { ChatEvent } from "../chat/events.ts";
import type { Listener } from "../chat/messenger.ts";
import type { Api } from "./api.ts";
import type { Events } from "./events.ts";
import { Id, Message } from "./payloads.ts";
import { isInServer, type Places } from "./places.ts";

const PAGE = 100;
const Page = v.array(v.looseObject({ id: Id }));

export class CatchUp {
  constructor(
    private readonly services: Pick<App, "config" | "log">,
    private readonly api: Api,
    private readonly places: Places,
    private readonly events: Events,
    private readonly listener: Listener,
  ) {}

  /** `lastHeard` is where a chat or thread begins if nothing has been taken from it yet. */
  async run(lastHeard: string): Promise<void> {
    const positions = new Map(this.listener.positions().map(({ address, position }) => [address, position]));
    const known = [...positions.keys()];
    const listed = this.services.config.ATHENA_DISCORD_USERS.filter((id) => v.is(Id, id));
    for (const address of new Set([...known, ...listed, ...(await this.places.around(known))])) {
      await this.#read(address, positions.get(address) ?? lastHeard).catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        this.services.log.warn(`Discord: a chat could not be caught up: ${messageOf(error)}`, { chat: address });
      });
    }
  }

  async #read(address: string, from: string): Promise<void> {
    const channel = await this.places.channelAt(address);
    for (let after: string | undefined = from; after !== undefined; ) {
      const query: Record<string, string> = { after, limit: String(PAGE) };
      const newestFirst = await this.api.get(Page, `/channels/${channel}/messages`, query);
      if (newestFirst.length === 0) return;
      const place = isInServer(address) ? await this.places.inServer(channel) : { address };
      const events: ChatEvent[] = [];
      for (const message of newestFirst.toReversed().flatMap((raw) => this.events.parse(Message, raw) ?? []))
        events.push(...(await this.events.inMessage(message, place)));
      if (events.length > 0) await this.listener.onEvents(events);
      after = newestFirst.length === PAGE ? newestFirst[0]?.id : undefined;
    }
  }
}
