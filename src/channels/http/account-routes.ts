import * as v from "valibot";
import { AthenaError, notFound } from "../../base/errors.ts";
import { wholeText } from "../../base/fields.ts";
import type { App } from "../../features/app.ts";
import { openRoute, type Route, route } from "../../features/route.ts";
import type { TokenInfo } from "../../store/tokens.ts";
import { formatIdentity } from "../../store/users.ts";
import { redeem } from "../web/link.ts";
import { browserName, cookieToken, otherOrigin, provenance, setCookie } from "./browser.ts";
import { CHANGED } from "./feed.ts";
import { Me, Spending, Token } from "./shapes.ts";
import { spending } from "./spending.ts";

export function accountRoutes(
  services: Pick<App, "store" | "models" | "config" | "peers" | "agent" | "clock" | "budget">,
): Route[] {
  const { store, models, config, peers, agent } = services;
  const { db, tokens, users } = store;
  const ownCookie = (request: Request): TokenInfo | undefined => tokens.find(cookieToken(request) ?? "");
  const revoke = (token: TokenInfo | undefined): void => {
    if (token && tokens.revoke(token.id)) peers.wake(CHANGED, token.userId);
  };
  return [
    openRoute({
      method: "POST",
      path: "/login",
      summary: "Trade the code of a sign-in link for a cookie",
      body: v.object({ code: v.string() }),
      handle({ request, body }) {
        if (provenance(request, config) === "foreign") throw otherOrigin();
        const { token } = db.transaction((tx) => {
          const user = redeem(tx, services, body.code);
          if (!user) throw new AthenaError("unauthorized", "this link was used already or has expired");
          revoke(ownCookie(request));
          return tokens.issue(user, browserName(request));
        });
        return new Response(null, { status: 204, headers: setCookie(request, token) });
      },
    }),
    route({
      method: "POST",
      path: "/logout",
      summary: "Revoke this browser's cookie",
      handle({ request }) {
        revoke(ownCookie(request));
        return new Response(null, { status: 204, headers: setCookie(request, undefined) });
      },
    }),
    route({
      method: "GET",
      path: "/me",
      summary: "Who you are, and whom you talk to",
      answer: Me,
      handle: ({ user }) => ({
        identities: users.identities(user).map(formatIdentity),
        owner: user.isOwner,
        timezone: users.zone(user),
        agent: agent.name,
        model: models.current,
      }),
    }),
    route({
      method: "GET",
      path: "/tokens",
      summary: "List your API tokens and signed-in browsers",
      answer: v.object({ tokens: v.array(Token) }),
      handle({ user, request }) {
        const current = ownCookie(request)?.id;
        const own = tokens.list().filter(({ userId }) => userId === user.id);
        return {
          tokens: own.map(({ id, label, createdAt }) => ({
            id,
            label,
            created_at: createdAt,
            current: id === current,
          })),
        };
      },
    }),
    route({
      method: "DELETE",
      path: "/tokens/:id",
      summary: "Revoke one of your tokens, or sign a browser out",
      handle({ user, param }) {
        const token = tokens.list().find(({ id, userId }) => String(id) === param("id") && userId === user.id);
        if (!token) throw notFound("no such token");
        revoke(token);
        return new Response(null, { status: 204 });
      },
    }),
    route({
      method: "GET",
      path: "/spend",
      summary: "Dollars charged for each of your last `days` and each model, with the budget",
      query: v.object({ days: v.optional(wholeText(1, 366), "30") }),
      answer: Spending,
      handle: ({ user, query }) => spending(services, user, query.days),
    }),
  ];
}
