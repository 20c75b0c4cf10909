// From what Discord reports to the events that every messenger has.
import * as v from "valibot";
import { DAY } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { App } from "../../features/app.ts";
import type { ChatEvent, Happening } from "../chat/events.ts";
import { plain } from "../chat/split.ts";
import type { Api } from "./api.ts";
import { bodyFor, ONLY_FOR_THEM } from "./outgoing.ts";
import { Interaction, LiveMessage, type Message, timeOf, type User } from "./payloads.ts";
import type { Place, Places } from "./places.ts";
import { bodyOf, nameOf, readMessage } from "./reading.ts";

/** A message and a reply. The other types tell of pins, calls and the like. */
const SPOKEN_TYPES = [0, 19];
const ANSWER_WITH_MESSAGE = 4;
const ANSWER_SILENTLY = 6;

export class Events {
  constructor(
    private readonly services: Pick<App, "clock" | "log">,
    private readonly api: Api,
    private readonly places: Places,
    private readonly botId: string,
  ) {}

  /** None, if the dispatch asks nothing of Athena. */
  async inDispatch(name: string, data: unknown): Promise<ChatEvent[]> {
    if (name === "INTERACTION_CREATE") {
      const interaction = this.parse(Interaction, data);
      return interaction ? this.#inInteraction(interaction) : [];
    }
    const isEdit = name === "MESSAGE_UPDATE";
    const message = isEdit || name === "MESSAGE_CREATE" ? this.parse(LiveMessage, data) : undefined;
    if (!message || message.author.bot) return [];
    // A pin or a link's preview is an update too, and carries the time of the last real edit.
    if (isEdit && !(Date.parse(message.edited_timestamp ?? "") > this.services.clock.now() - DAY)) return [];
    return this.inMessage(message, await this.#placeOf(message, message.author), isEdit);
  }

  async inMessage(message: Message, place: Place, isEdit = false): Promise<ChatEvent[]> {
    const { id, author, channel_id, mention_roles } = message;
    if (author.bot || !SPOKEN_TYPES.includes(message.type)) return [];
    const origin = { ...place, speaker: { id: author.id, label: nameOf(author) }, position: isEdit ? undefined : id };
    const { content, attachments } = bodyOf(message);
    if (content === "" && attachments.length === 0) {
      const advice = "Send text, a picture, a file or a voice message.";
      return place.isGroup || isEdit ? [] : [{ ...origin, key: id, kind: "unreadable", advice }];
    }
    const { botId } = this;
    const botRoleId = mention_roles.length > 0 ? await this.places.roleOf(botId, channel_id) : undefined;
    return Array.from({ length: isEdit ? 1 : attachments.length || 1 }, (_, part) => ({
      ...origin,
      key: `${id} ${isEdit ? message.edited_timestamp : part}`,
      kind: "message",
      message: readMessage({ message, botId, botRoleId, part, isEdit }),
    }));
  }

  parse<Schema extends v.GenericSchema>(schema: Schema, data: unknown): v.InferOutput<Schema> | undefined {
    const parsed = v.safeParse(schema, data);
    if (parsed.success) return parsed.output;
    this.services.log.warn(`Discord: skipped an event with a bad ${v.getDotPath(parsed.issues[0])}`);
    return undefined;
  }

  async #placeOf({ guild_id, channel_id }: { guild_id?: string; channel_id: string }, user: User): Promise<Place> {
    return guild_id ? this.places.inServer(channel_id) : this.places.withAccount(user.id, channel_id);
  }

  async #inInteraction(interaction: Interaction): Promise<ChatEvent[]> {
    const { id, data } = interaction;
    const user = interaction.member?.user ?? interaction.user;
    if (!user) return [];
    const origin = { key: id, speaker: { id: user.id, label: nameOf(user) } };
    if ("custom_id" in data)
      return [{ ...origin, ...(await this.#placeOf(interaction, user)), ...this.#press(interaction, data.custom_id) }];
    const words = [`/${data.name}`, ...data.options.map(({ value }) => value)].join(" ");
    // Discord wants an answer in three seconds, and shows no command that has none. The real answer follows.
    this.#answer(interaction, words).catch((error: unknown) => this.services.log.debug(messageOf(error)));
    const message = readMessage({ message: this.#asMessage(interaction, user, words), botId: this.botId, part: 0 });
    return [{ ...origin, ...(await this.#placeOf(interaction, user)), position: id, kind: "message", message }];
  }

  /** A command from the menu is read as if it had been typed after a mention of the bot. */
  #asMessage({ id, channel_id }: Interaction, author: User, content: string): Message {
    const [timestamp, mentions] = [new Date(timeOf(id)).toISOString(), [{ id: this.botId, username: "" }]];
    return {
      id,
      channel_id,
      type: 0,
      author,
      content,
      timestamp,
      flags: 0,
      attachments: [],
      mentions,
      mention_roles: [],
    };
  }

  #press(interaction: Interaction, data: string): Happening {
    return { kind: "press", data, acknowledge: (text) => this.#answer(interaction, text) };
  }

  #answer({ id, token }: Interaction, text?: string): Promise<unknown> {
    const body =
      text === undefined
        ? { type: ANSWER_SILENTLY }
        : { type: ANSWER_WITH_MESSAGE, data: bodyFor(plain(text.slice(0, 500)), [], ONLY_FOR_THEM) };
    return this.api.request("Post", `/interactions/${id}/${token}/callback`, { body, auth: false });
  }
}
