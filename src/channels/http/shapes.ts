// The answers that the web app relies on. It compiles against this file too, so the file imports nothing.

export interface Me {
  identities: string[];
  owner: boolean;
  timezone: string;
  agent: string;
  model: string;
}

export interface Token {
  id: number;
  label: string;
  created_at: number;
  /** It is the cookie of the browser that asked. */
  current: boolean;
}

export interface Charged {
  model: string;
  usd: number;
  /** The part of `usd` that no provider reported. */
  estimated_usd: number;
}

export interface Spending {
  budget_usd: number;
  last_24h_usd: number;
  /** Some of `last_24h_usd` is an estimate. */
  last_24h_estimated: boolean;
  days: Array<{ date: string; models: Charged[] }>;
}

export interface Button {
  label: string;
  command: string;
}

export interface FileLink {
  name: string;
  mime: string;
  size: number;
  url: string;
}

export interface Call {
  id: string;
  name: string;
  /** A JSON object. */
  arguments: string;
}

export type Shown =
  /** `context` is what the model got with it: a forward, the message replied to, a file's words. */
  | { type: "user"; text: string; files?: FileLink[]; context?: string }
  | { type: "assistant"; text: string; calls?: Call[]; buttons?: Button[] }
  | { type: "tool"; call_id: string; name: string; text: string; status: ToolStatus; ms?: number }
  | { type: "notice"; text: string; buttons?: Button[] }
  | { type: "file"; file: FileLink; caption?: string }
  | { type: "approval"; id: number; tool: string; summary: string; expires_at: number; always: boolean }
  /** The model no longer sees the turn with these rows. */
  | { type: "skipped"; from: number; to: number };

export type ToolStatus = "ok" | "failed" | "waiting" | "unknown";

/** A row of a session, as a person is shown it. */
export type Item = Shown & { seq: number; created_at: number };

export interface Timeline {
  name: string;
  items: Item[];
  /** The `before` of the next older page, if there is one. */
  older: number | null;
  /** The `from` with which to follow the session, if this is its newest page. */
  next: number | null;
}

/** A turn ended in one of the user's chats, or something unprompted arrived there. */
export interface Activity {
  session_id: string;
  name: string;
  /** The start of what arrived unprompted. */
  text?: string;
}

/** What is true of a session now, besides its rows. */
export interface LiveState {
  /** How the newest turn stands. */
  status: "idle" | "running" | "ok" | "error" | "stopped" | "limit";
  error: string | null;
  /** What the model has written so far of its next message. Each `delta` event adds to it. */
  draft: string;
  /** Messages that are accepted and not yet in the transcript. */
  waiting: string[];
  /** The ids of the user's approvals that can still be answered. */
  approvals: number[];
  /** The sessions of the Claude Code jobs that this chat has running. */
  jobs: string[];
}
