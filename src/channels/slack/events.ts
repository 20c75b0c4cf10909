// From what Slack sends to the events that every messenger has, with the names that they need.

import * as v from "valibot";
import { excerpt } from "../../base/text.ts";
import type { ChatEvent, Happening } from "../chat/events.ts";
import type { Listener } from "../chat/messenger.ts";
import { plain } from "../chat/split.ts";
import type { Api } from "./api.ts";
import { body } from "./blocks.ts";
import { addressOf, type Directory, isDirect, type Target } from "./directory.ts";
import { rootOf } from "./history.ts";
import { isForBot, mentionsIn, readMessage, type Wire, wordsOf } from "./reading.ts";
import { type Command, compareTs, Message, type Press, tsAt } from "./shapes.ts";

/** The other kinds tell of something that happened, such as a person joining. */
const SPOKEN = [undefined, "file_share", "thread_broadcast", "me_message"];
const MAX_NAMES = 10;
const THREAD_NAME_BYTES = 60;
const UNREADABLE: Happening = { kind: "unreadable", advice: "Send text, a picture, a file or a voice clip." };

/** A message that has replies names itself as its thread. */
function targetOf(channel: string, { ts, thread_ts }: Message): Target {
  return { channel, thread_ts: thread_ts === ts ? undefined : thread_ts };
}

export class Events {
  constructor(
    private readonly api: Api,
    private readonly directory: Directory,
    private readonly listener: Listener,
    /** The bot's user id. */
    private readonly self: string,
  ) {}

  async ofMessage(channel: string, message: Message, isEdit = false): Promise<ChatEvent[]> {
    const { self, directory, listener } = this;
    const { user, ts } = message;
    if (!user || user === self || user === "USLACKBOT" || message.bot_id || !SPOKEN.includes(message.subtype))
      return [];
    directory.remember(user, channel);
    const target = targetOf(channel, message);
    const address = addressOf(target, user);
    const isAdmitted = listener.admits(address);
    const root = isAdmitted ? await this.#rootIfNew(target, address) : undefined;
    const people = isAdmitted ? [...mentionsIn(`${message.text} ${root?.text ?? ""}`), root?.user ?? user] : [];
    const names = await this.#namesOf(people);
    const place = await this.#place(target, user, isAdmitted || isDirect(channel) || isForBot(message, self));
    const thread = root && excerpt(wordsOf(root.text, names), THREAD_NAME_BYTES);
    const parts = isEdit ? 1 : Math.max(1, message.files.length);
    return Array.from({ length: parts }, (_, part) => ({
      ...this.#happening({ message, part, isEdit, root, self, names }),
      ...place,
      names: { ...place.names, thread: thread || undefined },
      key: `${channel} ${ts} ${isEdit ? message.edited?.ts : part}`,
      position: isEdit || this.#isLate(address, ts) ? undefined : ts,
    }));
  }

  /** `/athena new x` reads as `/new x`. It is no part of the history, so it stands where the last message did. */
  async ofCommand({ text, user_id, channel_id, trigger_id }: Command, now: number): Promise<ChatEvent> {
    const typed = v.parse(Message, { ts: tsAt(now), text: `/${text.trim().replace(/^[/!]/, "") || "help"}` });
    const message = readMessage({ message: typed, part: 0, isEdit: false, self: this.self, names: {} });
    const place = await this.#place({ channel: channel_id }, user_id, true);
    const position = this.listener.cursor();
    return { kind: "message", message: { ...message, isForBot: true }, ...place, key: trigger_id, position };
  }

  async ofPress({
    user: { id: user },
    channel: { id: channel },
    message,
    actions: [action],
  }: Press): Promise<ChatEvent> {
    const { chat } = this.api;
    const target = targetOf(channel, message);
    return {
      kind: "press",
      data: action.value,
      acknowledge: async (text) => text && chat.postEphemeral({ ...target, user, ...body(plain(text)) }),
      ...(await this.#place(target, user, true)),
      key: `${channel} ${user} ${action.action_ts}`,
    };
  }

  #positionOf(address: string): string | undefined {
    return this.listener.positions().find((known) => known.address === address)?.position;
  }

  /** Slack can deliver out of order, and a position that moved back would have newer messages read again. */
  #isLate(address: string, ts: string): boolean {
    const isBefore = (other = ts): boolean => compareTs(ts, other) < 0;
    return isBefore(this.listener.cursor()) && isBefore(this.#positionOf(address));
  }

  #happening(wire: Wire): Happening {
    const message = readMessage(wire);
    const isEmpty = wire.message.text === "" && !message.isCaption && !message.quoted;
    return isEmpty ? UNREADABLE : { kind: "message", message };
  }

  /** Talk in a channel that is not let in is not worth a request for names. */
  async #place(target: Target, user: string, withNames: boolean) {
    const isGroup = !isDirect(target.channel);
    const label = withNames ? await this.directory.nameOf(user) : user;
    const chat = withNames && isGroup ? await this.directory.nameOf(target.channel) : undefined;
    return { address: addressOf(target, user), isGroup, speaker: { id: user, label }, names: { chat } };
  }

  async #namesOf(people: readonly string[]): Promise<Wire["names"]> {
    const ids = [...new Set(people)].slice(0, MAX_NAMES);
    return Object.fromEntries(await Promise.all(ids.map(async (id) => [id, await this.directory.nameOf(id)] as const)));
  }

  /** A thread is a session of its own, which would not otherwise know what it is about. */
  async #rootIfNew({ channel, thread_ts }: Target, address: string): Promise<Message | undefined> {
    if (!thread_ts || this.#positionOf(address) !== undefined) return undefined;
    return rootOf(this.api, channel, thread_ts).catch(() => undefined);
  }
}
