import * as v from "valibot";
import { invalid, notFound } from "../../base/errors.ts";
import type { SessionEvent } from "../../engine/delivery/events.ts";
import type { Message } from "../../engine/intake/turns.ts";
import type { Receipt } from "../../engine/run/runner.ts";
import type { App } from "../../features/app.ts";
import { type Route, type RouteCall, route } from "../../features/route.ts";
import { CardState } from "../../store/entries.ts";
import type { User } from "../../store/users.ts";
import { commandsFor, parseSlash, runSlash } from "../slash/dispatch.ts";
import { errorBody } from "./errors.ts";
import { CHANGED } from "./feed.ts";
import { attachable, idempotencyKey, MAX_UPLOAD_BODY_BYTES, Uploads } from "./input.ts";
import { Approval, Command, CommandReply, TurnAnswer } from "./shapes.ts";
import { EVENT_STREAM, EventStream } from "./sse.ts";
import { fileView, outcomeView, sessionView, withoutKind } from "./views.ts";

const Said = v.object({ text: v.string() });

function approvalId(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw notFound("no such approval");
  return Number(text);
}

type Extras = Pick<Message, "attachments" | "context" | "steers">;

type Posted = RouteCall & { user: User; body: { text: string } };

function relay(stream: EventStream, event: SessionEvent): void {
  if (event.type === "delta") stream.send("delta", { text: event.text });
  else if (event.type === "reset") stream.send("reset", {});
  else if (event.type === "tool_call")
    stream.send("tool_call", { name: event.name, arguments: JSON.parse(event.arguments) });
  else if (event.type === "output")
    stream.send(event.output.kind, event.output.kind === "file" ? fileView(event.output) : withoutKind(event.output));
}

function messageIn({ user, request, param, body, traceparent }: Posted, extras?: Extras): Message {
  return {
    user,
    sessionId: param("id"),
    text: body.text,
    key: idempotencyKey(request),
    origin: { transport: "http", traceparent },
    ...extras,
  };
}

export function turnRoutes(app: Pick<App, "turns" | "cards" | "store" | "log" | "peers" | "commands">): Route[] {
  const { turns, cards, store, log, peers, commands } = app;
  const submit = (call: Posted): Promise<Receipt> => turns.submit(messageIn(call));
  const streamTurn = async (receipt: Receipt, stream: EventStream): Promise<void> => {
    try {
      stream.send("done", outcomeView(await turns.follow(receipt, (event) => relay(stream, event))));
    } catch (error) {
      stream.send("error", errorBody(error, log));
    }
    stream.close();
  };
  return [
    route({
      method: "POST",
      path: "/sessions/:id/messages",
      summary: "Send a message and wait for the reply",
      onlyCommits: true,
      body: Said,
      answer: TurnAnswer,
      handle: async (call) => outcomeView(await turns.follow(await submit(call))),
    }),
    route({
      method: "POST",
      path: "/sessions/:id/messages/stream",
      summary: "Send a message and stream the reply",
      onlyCommits: true,
      produces: [EVENT_STREAM],
      body: Said,
      async handle(call) {
        const receipt = await submit(call);
        const stream = new EventStream();
        void streamTurn(receipt, stream);
        return stream.response;
      },
    }),
    route({
      method: "POST",
      path: "/sessions/:id/inputs",
      summary: "Send a message, with any files, and do not wait. It joins a turn in progress",
      body: v.object({ ...Said.entries, files: v.optional(Uploads, []) }),
      maxBodyBytes: MAX_UPLOAD_BODY_BYTES,
      answer: v.object({ accepted: v.literal(true) }),
      async handle(call) {
        const message = messageIn(call, { steers: true, ...(await attachable(call.body.files)) });
        await turns.submit(message);
        peers.wake(CHANGED, call.user.id);
        return Response.json({ accepted: true }, { status: 202 });
      },
    }),
    route({
      method: "POST",
      path: "/sessions/:id/stop",
      summary: "Stop the turn in progress",
      answer: v.object({ stopped: v.boolean() }),
      handle: ({ user, param }) => ({ stopped: turns.stopChat(store.sessions.owned(user, param("id")).id) }),
    }),
    route({
      method: "GET",
      path: "/commands",
      summary: "List the slash commands that you may use",
      answer: v.object({ commands: v.array(Command) }),
      handle: ({ user }) => ({
        commands: commandsFor(commands, user).map(({ name, usage, summary }) => ({ name, usage, summary })),
      }),
    }),
    route({
      method: "POST",
      path: "/sessions/:id/commands",
      summary: "Run a slash command",
      body: Said,
      answer: CommandReply,
      async handle({ user, param, body, traceparent }) {
        const session = store.sessions.owned(user, param("id"));
        const invocation = parseSlash(body.text);
        if (!invocation) throw invalid("the text must be a slash command, such as /help");
        const { text, buttons, switchTo, follow } = await runSlash(commands, invocation, {
          user,
          session,
          origin: { transport: "http", traceparent },
        });
        peers.wake(CHANGED, user.id);
        return { text, buttons, session: switchTo && sessionView(switchTo), started: follow && (true as const) };
      },
    }),
    route({
      method: "GET",
      path: "/approvals",
      summary: "List what waits for your approval",
      answer: v.object({ approvals: v.array(Approval) }),
      handle: ({ user }) => ({
        approvals: cards
          .openFor(user)
          .map(({ id, session_id, tool, summary, expires_at }) => ({ id, session_id, tool, summary, expires_at })),
      }),
    }),
    route({
      method: "GET",
      path: "/approvals/:id",
      summary: "Say whether an approval is open, or how it ended",
      answer: v.object({ state: CardState }),
      handle({ user, param }) {
        const state = store.approvals.stateOf(user.id, approvalId(param("id")));
        if (!state) throw notFound("no such approval");
        return { state };
      },
    }),
    route({
      method: "POST",
      path: "/approvals/:id",
      summary: "Answer an approval, and wait for the turn that it resumes",
      body: v.object({ approve: v.boolean(), always: v.optional(v.boolean()) }),
      answer: v.object({ approved: v.boolean(), ...TurnAnswer.entries }),
      async handle({ user, param, body, traceparent }) {
        const decision = body.approve ? (body.always ? "always" : "approve") : "deny";
        const { follow } = cards.answer(
          user,
          { id: approvalId(param("id")), decision },
          { transport: "http", traceparent },
        );
        peers.wake(CHANGED, user.id);
        return { approved: body.approve, ...outcomeView(await turns.follow(follow)) };
      },
    }),
  ];
}
