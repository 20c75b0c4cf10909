import * as v from "valibot";
import { invalid, notFound } from "../../base/errors.ts";
import type { SessionEvent } from "../../engine/events.ts";
import type { Receipt } from "../../engine/feature.ts";
import { type Route, route } from "../../engine/route.ts";
import type { App } from "../../engine/services.ts";
import type { User } from "../../store/users.ts";
import { parseSlash, runSlash } from "../slash/dispatch.ts";
import { errorBody } from "./errors.ts";
import { EventStream } from "./sse.ts";
import { outcomeView, outputView, sessionView } from "./views.ts";

const Said = v.object({ text: v.string() });
const MAX_KEY_LENGTH = 256;

interface Posted {
  user: User;
  request: Request;
  param(name: string): string;
  body: { text: string };
  traceparent: string | undefined;
}

function relay(stream: EventStream, event: SessionEvent): void {
  if (event.type === "delta") stream.send("delta", { text: event.text });
  else if (event.type === "reset") stream.send("reset", {});
  else if (event.type === "tool_call")
    stream.send("tool_call", { name: event.name, arguments: JSON.parse(event.arguments) });
  else if (event.type === "output") stream.send(event.output.kind, outputView(event.output));
}

export function turnRoutes({
  engine,
  store,
  log,
  commands,
}: Pick<App, "engine" | "store" | "log" | "commands">): Route[] {
  const submit = ({ user, request, param, body, traceparent }: Posted): Promise<Receipt> => {
    const key = request.headers.get("idempotency-key") ?? undefined;
    if (key === "" || (key?.length ?? 0) > MAX_KEY_LENGTH)
      throw invalid(`Idempotency-Key must be 1 to ${MAX_KEY_LENGTH} characters`);
    return engine.submit({
      user,
      sessionId: param("id"),
      text: body.text,
      key: key && `http:${key}`,
      origin: { transport: "http", traceparent },
    });
  };
  const streamTurn = async (receipt: Receipt, stream: EventStream): Promise<void> => {
    try {
      stream.send("done", outcomeView(await engine.follow(receipt, (event) => relay(stream, event))));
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
      body: Said,
      handle: async (call) => outcomeView(await engine.follow(await submit(call))),
    }),
    route({
      method: "POST",
      path: "/sessions/:id/messages/stream",
      summary: "Send a message and stream the reply",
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
      path: "/sessions/:id/stop",
      summary: "Stop the turn in progress",
      handle: ({ user, param }) => ({ stopped: engine.stop(store.sessions.owned(user, param("id")).id) }),
    }),
    route({
      method: "POST",
      path: "/sessions/:id/commands",
      summary: "Run a slash command",
      body: Said,
      async handle({ user, param, body, traceparent }) {
        const session = store.sessions.owned(user, param("id"));
        const invocation = parseSlash(body.text);
        if (!invocation) throw invalid("the text must be a slash command, such as /help");
        const { text, buttons, switchTo } = await runSlash(commands, invocation, {
          user,
          session,
          origin: { transport: "http", traceparent },
        });
        return { text, buttons, session: switchTo && sessionView(switchTo) };
      },
    }),
    route({
      method: "GET",
      path: "/approvals",
      summary: "List what waits for your approval",
      handle: ({ user }) => ({
        approvals: engine
          .approvals(user)
          .map(({ id, session_id, tool, summary, expires_at }) => ({ id, session_id, tool, summary, expires_at })),
      }),
    }),
    route({
      method: "POST",
      path: "/approvals/:id",
      summary: "Answer an approval, and wait for the approved call's turn",
      body: v.object({ approve: v.boolean(), always: v.optional(v.boolean()) }),
      async handle({ user, param, body, traceparent }) {
        if (!/^\d{1,15}$/.test(param("id"))) throw notFound("no such approval");
        const decision = body.approve ? (body.always ? "always" : "approve") : "deny";
        const { follow } = engine.answer(
          user,
          { id: Number(param("id")), decision },
          { transport: "http", traceparent },
        );
        return { approved: body.approve, ...(follow && outcomeView(await engine.follow(follow))) };
      },
    }),
  ];
}
