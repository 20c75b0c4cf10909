import * as v from "valibot";
import { wholeText } from "../../base/fields.ts";
import { parse } from "../../base/parse.ts";
import { type Route, route } from "../../features/route.ts";
import { activityFeed, type FeedServices, sessionFeed } from "./feed.ts";
import { MAX_PAGE, Seq } from "./session-routes.ts";
import { Timeline } from "./shapes.ts";
import { EVENT_STREAM } from "./sse.ts";
import { timelinePage } from "./timeline.ts";

const Resuming = v.object({ "Last-Event-ID": v.nullable(Seq) });

export function timelineRoutes(services: FeedServices, closing: AbortSignal): Route[] {
  const { store } = services;
  return [
    route({
      method: "GET",
      path: "/sessions/:id/timeline",
      summary: "A page of a session as a person sees it: messages, notices, files and approval cards",
      query: v.object({ before: v.optional(Seq), limit: v.optional(wholeText(1, MAX_PAGE), "60") }),
      answer: Timeline,
      handle: ({ user, param, query }) =>
        timelinePage(store, store.sessions.owned(user, param("id")), query.limit, query.before),
    }),
    route({
      method: "GET",
      path: "/sessions/:id/events",
      summary: "Follow a session live: after the seq in Last-Event-ID, else from the seq `from`, else from now",
      produces: [EVENT_STREAM],
      query: v.object({ from: v.optional(Seq) }),
      handle({ user, param, query, request, authenticate }) {
        const session = store.sessions.owned(user, param("id"));
        const seen = parse(Resuming, { "Last-Event-ID": request.headers.get("last-event-id") })["Last-Event-ID"];
        const from = seen === null ? (query.from ?? session.nextSeq) : seen + 1;
        return sessionFeed(services, { user, authenticate, closing }, session.id, from);
      },
    }),
    route({
      method: "GET",
      path: "/events",
      summary: "Hear when a turn ends, or a reminder or a task's result arrives, in any of your sessions",
      produces: [EVENT_STREAM],
      handle: ({ user, authenticate }) => activityFeed(services, { user, authenticate, closing }),
    }),
  ];
}
