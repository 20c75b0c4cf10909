import * as v from "valibot";
import { notFound } from "../../base/errors.ts";
import { wholeText } from "../../base/fields.ts";
import { isPlainImage } from "../../base/mime.ts";
import type { App } from "../../features/app.ts";
import { type Route, route } from "../../features/route.ts";
import { usageOf } from "../../store/usage.ts";
import { wholeResponse } from "./outlet.ts";
import { SessionInfo, SessionSummary, SessionUsage, StoredMessage } from "./shapes.ts";
import { messageView, sessionView } from "./views.ts";

export const MAX_PAGE = 1000;
export const Seq = wholeText(0, Number.MAX_SAFE_INTEGER);
const Named = v.object({ name: v.string() });

export function sessionRoutes({ store, deletion }: Pick<App, "store" | "deletion">): Route[] {
  const { db, sessions, transcript, blobs } = store;
  return [
    route({
      method: "POST",
      path: "/sessions",
      summary: "Create a session",
      onlyCommits: true,
      body: Named,
      answer: SessionInfo,
      handle: async ({ user, body }) =>
        Response.json(sessionView(await db.commit(() => sessions.create(user, body.name))), { status: 201 }),
    }),
    route({
      method: "GET",
      path: "/sessions",
      summary: "List your sessions, by name or with the last used first",
      query: v.object({ order: v.optional(v.picklist(["name", "recent"]), "name") }),
      answer: v.object({ sessions: v.array(SessionSummary) }),
      handle({ user, query }) {
        const all = sessions.list(user);
        if (query.order === "recent") all.sort((a, b) => b.updatedAt - a.updatedAt);
        return { sessions: all.map((session) => ({ ...sessionView(session), messages: session.messages })) };
      },
    }),
    route({
      method: "PATCH",
      path: "/sessions/:id",
      summary: "Rename a session",
      body: Named,
      answer: SessionInfo,
      handle: ({ user, param, body }) => sessionView(sessions.rename(user, param("id"), body.name)),
    }),
    route({
      method: "DELETE",
      path: "/sessions/:id",
      summary: "Stop a session's runs and delete it",
      async handle({ user, param }) {
        deletion.session(user, param("id"));
        return new Response(null, { status: 204 });
      },
    }),
    route({
      method: "GET",
      path: "/sessions/:id/messages",
      summary: "A session's messages, oldest first: all of them, or the last `limit` before the seq `before`",
      query: v.object({ before: v.optional(Seq), limit: v.optional(wholeText(1, MAX_PAGE)) }),
      answer: v.object({ messages: v.array(StoredMessage) }),
      handle: ({ user, param, query }) => ({
        messages: transcript.messages(sessions.owned(user, param("id")).id, query).map(messageView),
      }),
    }),
    route({
      method: "GET",
      path: "/usage",
      summary: "Tokens for each session, with the reported `cost_usd` and the `estimated_usd` of the other calls",
      answer: v.object({ usage: v.array(SessionUsage) }),
      handle: ({ user }) => ({ usage: usageOf(db, user.id) }),
    }),
    route({
      method: "GET",
      path: "/files/:id",
      summary: "Download a file that the agent sent",
      produces: ["application/octet-stream", "image/*"],
      handle({ user, param }) {
        const file = blobs.read(param("id"));
        if (!file || sessions.find(file.sessionId)?.userId !== user.id)
          throw notFound("no such file; it may have expired");
        // Whatever it holds, it is saved and never run on this origin.
        const headers = {
          "content-type": isPlainImage(file.mime) ? file.mime : "application/octet-stream",
          "content-disposition": `attachment; filename*=UTF-8''${encodeURIComponent(file.name.toWellFormed()).replace(/['()*]/g, "_")}`,
          "content-security-policy": "sandbox",
          "cross-origin-resource-policy": "same-origin",
          "cache-control": "private, no-cache",
          "x-content-type-options": "nosniff",
        };
        return wholeResponse(file.bytes, headers);
      },
    }),
  ];
}
