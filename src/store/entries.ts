// The stored formats of a transcript and of what is shown to a user.
import * as v from "valibot";

const FileRef = v.object({ id: v.string(), name: v.string(), mime: v.string(), size: v.number() });
export type FileRef = v.InferOutput<typeof FileRef>;
export const FileRefs = v.array(FileRef);

/** Pressing a button runs its slash command as the user who pressed it. */
const Button = v.object({ label: v.string(), command: v.string() });
export type Button = v.InferOutput<typeof Button>;

export const CardState = v.picklist(["open", "approved", "declined", "expired", "withdrawn"]);
export type CardState = v.InferOutput<typeof CardState>;

/** What the host, rather than the model, shows the user. */
export const Output = v.variant("kind", [
  /** Markdown: a reply, a task's result. */
  v.object({ kind: v.literal("reply"), text: v.string(), buttons: v.optional(v.array(Button)) }),
  /** Plain text, shown exactly as it is. */
  v.object({ kind: v.literal("notice"), text: v.string(), buttons: v.optional(v.array(Button)) }),
  v.object({ kind: v.literal("file"), file: FileRef, caption: v.optional(v.string()), photo: v.boolean() }),
  v.object({
    kind: v.literal("approval"),
    id: v.number(),
    session_id: v.string(),
    tool: v.string(),
    summary: v.string(),
    code: v.string(),
    expires_at: v.number(),
    /** Whether "Always allow" is on offer. */
    always: v.boolean(),
    /** Only in the outbox, where it means that the card that was sent must now show this. */
    state: v.optional(CardState),
  }),
]);
export type Output = v.InferOutput<typeof Output>;

const ToolCall = v.object({
  id: v.string(),
  name: v.string(),
  /** Always a JSON object, so that the history stays acceptable to every provider. */
  arguments: v.string(),
  /** Set when what the model wrote was cut short or was no JSON object. Such a call never runs. */
  broken: v.optional(v.picklist(["cut", "malformed"])),
});
export type ToolCall = v.InferOutput<typeof ToolCall>;

/** How hard a model thinks before it answers. */
export const EFFORTS = ["off", "low", "medium", "high"] as const;
export type Effort = (typeof EFFORTS)[number];

/** What a provider wants back with its reply, such as signed thinking. Only the protocol that wrote `details` reads them. */
const Reasoning = v.object({
  provider: v.string(),
  // Rows of the first two formats name neither of these.
  protocol: v.optional(v.string(), "chat"),
  model: v.optional(v.string()),
  details: v.array(v.looseObject({})),
});
export type Reasoning = v.InferOutput<typeof Reasoning>;

const UserEntry = v.object({
  role: v.literal("user"),
  /** Exactly what was typed. */
  content: v.string(),
  /** When it was sent, on the user's clock at that time. */
  stamp: v.string(),
  /** What the channel adds for the model: the message replied to, a forward, a location. */
  context: v.optional(v.string()),
  attachments: v.optional(FileRefs),
});

const Kept = v.object({ payload: v.optional(v.unknown()) });

const AssistantEntry = v.object({
  role: v.literal("assistant"),
  content: v.string(),
  calls: v.optional(v.array(ToolCall)),
  reasoning: v.optional(Reasoning),
  /** The size that the provider reported for the request plus this reply. */
  tokens: v.optional(v.number()),
  /** Written by the host: a post, the report at a limit, or a call that the user approved. */
  host: v.optional(v.literal(true)),
  /** A post to show exactly as it is, not as Markdown. */
  plain: v.optional(v.literal(true)),
  /** Present when the calls need no further consent; holds what the tool asked to keep, or what `each` call's did. */
  approved: v.optional(v.object({ ...Kept.entries, each: v.optional(v.array(Kept)) })),
  untrusted: v.optional(v.string()),
  buttons: v.optional(v.array(Button)),
});

const ToolEntry = v.object({
  role: v.literal("tool"),
  content: v.string(),
  callId: v.string(),
  name: v.string(),
  /** Absent when the call ran and succeeded. */
  status: v.optional(v.picklist(["failed", "waiting", "unknown"])),
  /** It changed something, which `/undo` cannot take back. */
  changed: v.optional(v.literal(true)),
  /** Where someone else's text came from. The model gets it fenced. */
  untrusted: v.optional(v.string()),
  images: v.optional(FileRefs),
  ms: v.optional(v.number()),
});

function marker<const Type extends string, const Entries extends v.ObjectEntries>(type: Type, entries: Entries) {
  return v.object({ role: v.literal("marker"), type: v.literal(type), ...entries });
}

export const BadStatus = v.picklist(["error", "stopped", "limit"]);

/** Rows that shape the context and are not messages. */
const Marker = v.variant("type", [
  /** An `external` call is about to run, so it never runs again. */
  marker("started", { callId: v.string() }),
  marker("opened", { feature: v.string() }),
  /** These rows are left out of later requests. */
  marker("skipped", { from: v.number(), to: v.number() }),
  /** `content` stands in for every row up to `through`. */
  marker("summary", { content: v.string(), through: v.number() }),
  /** Each text in the rows up to `through` is sent cut to about this many tokens. */
  marker("clipped", { through: v.number(), tokens: v.number() }),
  /** Words of the host for the model. Of the pinned ones, each topic's newest stands at the start of the context. */
  marker("note", {
    content: v.string(),
    topic: v.string(),
    pinned: v.optional(v.boolean()),
    data: v.optional(v.unknown()),
  }),
  /** The provider refused this part of the earlier rows, so it is no longer sent. */
  marker("dropped", { part: v.picklist(["reasoning", "images"]) }),
  marker("set_aside", { tool: v.string() }),
  /** A turn did not end well. `text` is what the user had been shown of a reply that was never finished. */
  marker("ending", { status: BadStatus, error: v.nullable(v.string()), text: v.string() }),
  /** Shown to the user, and not to the model. */
  marker("output", { output: Output }),
]);

export const Entry = v.variant("role", [UserEntry, AssistantEntry, ToolEntry, Marker]);
export type Entry = v.InferOutput<typeof Entry>;
export type UserEntry = v.InferOutput<typeof UserEntry>;
export type AssistantEntry = v.InferOutput<typeof AssistantEntry>;
export type ToolEntry = v.InferOutput<typeof ToolEntry>;
export type Marker = v.InferOutput<typeof Marker>;
