// What happens in a chat, in terms that suit every messenger.

/** `label` is how the account calls itself. */
export interface Account {
  id: string;
  label: string;
}

export interface RemoteFile {
  id: string;
  name?: string;
  mime?: string;
  size?: number;
}

export interface Content {
  words: string;
  /** Lines for the model on what the words do not show, such as a location. */
  details: string[];
  /** Who wrote it, if that was neither the speaker nor the bot. */
  author?: string;
}

export interface Message extends Content {
  /** The messenger's own JSON, which is what is stored if the message has to wait. */
  wire: unknown;
  sentAt: number;
  isCaption?: boolean;
  isEdit?: boolean;
  isForward?: boolean;
  /** It mentions the bot or replies to it, which matters in a group. The mention is no part of `words`. */
  isForBot?: boolean;
  /** What it replies to. Without an `author`, that is the speaker's own message or else the bot's. */
  quoted?: Content & { isOwn: boolean; isExcerpt: boolean };
  file?: RemoteFile;
  /** A voice note is the speaker's own voice, while an audio file could be anyone's. */
  recording?: RemoteFile & { seconds: number; isVoiceNote: boolean };
  /** The messages of one album share this. */
  album?: string;
  /** How long to wait for a further part, if the messenger may have cut the message up. */
  quietMs?: number;
}

/** A message and, in a group, who sent it. */
export interface Said {
  message: Message;
  speaker?: Account;
}

export interface Press {
  kind: "press";
  data: string;
  acknowledge(text?: string): Promise<unknown>;
}

export type Happening =
  | { kind: "message"; message: Message }
  | { kind: "unreadable"; advice: string }
  | Press
  | { kind: "stop"; isFor(runId: string): boolean }
  | { kind: "unblocked" }
  /** The group has a new id. */
  | { kind: "moved"; to: string };

export type ChatEvent = Happening & {
  /** The same whenever the messenger delivers this event again, and for no other event. */
  key: string;
  /** See `address.ts`. */
  address: string;
  isGroup?: boolean;
  speaker: Account;
  /** What the group and the topic or thread are called. */
  names?: { chat?: string; thread?: string };
  /** Where this stands in its address's history. See `Listener.positions`. */
  position?: string;
};
