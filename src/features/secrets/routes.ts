// A value goes in by these routes, and comes out by none.
import * as v from "valibot";
import { notFound } from "../../base/errors.ts";
import { type Secret, SecretHosts, SecretName, SecretValue } from "../../sandbox/secrets/secret.ts";
import { sealSecret, type Vault } from "../../sandbox/secrets/vault.ts";
import type { Tx } from "../../store/db.ts";
import type { App } from "../app.ts";
import { openRoute, type Route, route } from "../route.ts";
import type { Links } from "./links.ts";

const shown = { name: v.string(), hosts: v.array(v.string()) };
const code = v.string();

export function secretRoutes(
  { store: { db }, config, clock }: Pick<App, "store" | "config" | "clock">,
  vault: Vault,
  links: Links,
): Route[] {
  const save = async (userId: number, secret: Secret, value: string, first?: (tx: Tx) => void): Promise<Response> => {
    const sealed = await sealSecret(config.home, userId, secret, value);
    await db.commit((tx) => {
      first?.(tx);
      vault.save(tx, userId, { ...secret, saved_at: clock.now() }, sealed);
    });
    return new Response(null, { status: 204 });
  };
  return [
    route({
      method: "GET",
      path: "/secrets",
      summary: "The names and hosts of your secrets",
      answer: v.object({ secrets: v.array(v.object({ ...shown, saved_at: v.number() })) }),
      handle: ({ user }) => ({ secrets: vault.list(user.id) }),
    }),
    route({
      method: "POST",
      path: "/secrets",
      summary: "Store a secret, in the place of any of that name",
      body: v.object({ name: SecretName, hosts: SecretHosts, value: SecretValue }),
      handle: ({ user, body: { value, ...secret } }) => save(user.id, secret, value),
    }),
    route({
      method: "DELETE",
      path: "/secrets/:name",
      summary: "Remove a secret",
      handle({ user, param }) {
        if (!db.transaction((tx) => vault.remove(tx, user.id, param("name"))))
          throw notFound("you have no secret of that name");
        return new Response(null, { status: 204 });
      },
    }),
    // The code is in the body, so that no proxy logs it.
    openRoute({
      method: "POST",
      path: "/secret-links/read",
      summary: "The secret that a one-time link asks for",
      body: v.object({ code }),
      answer: v.object(shown),
      handle: ({ body }) => links.read(body.code).secret,
    }),
    openRoute({
      method: "POST",
      path: "/secret-links/answer",
      summary: "Store the secret that a one-time link asks for, and end the link",
      body: v.object({ code, value: SecretValue }),
      handle({ body }) {
        const { userId, secret } = links.read(body.code);
        return save(userId, secret, body.value, (tx) => links.useUp(tx, body.code));
      },
    }),
  ];
}
