import { existsSync } from "node:fs";
import { join } from "node:path";
import { parse } from "../../src/base/parse.ts";

/** Calls one of the features' routes as `user`. Gives its JSON, or its status if it has none. */
export async function callRoute(app, user, method, path, { query = {}, params = {} } = {}) {
  const routes = app.features.flatMap((feature) => feature.routes ?? []);
  const route = routes.find((route) => route.method === method && route.path === path);
  const param = (name) => String(params[name]);
  const answer = await route.handle({ user, param, query: route.query && parse(route.query, query) });
  const response = answer instanceof Response ? answer : Response.json(answer);
  return response.status === 204 ? 204 : response.json();
}

export async function searchAs(app, user, q, query = {}) {
  return (await callRoute(app, user, "GET", "/search", { query: { q, ...query } })).results;
}

/** Adds messages to a chat with no run, as an import does. They alternate between the user and the model. */
export function seed({ store }, user, name, texts, at?) {
  const session = store.sessions.open(user, name);
  store.db.transaction(() => {
    for (const [index, content] of texts.entries()) {
      const entry = index % 2 === 0 ? { role: "user", content, stamp: "earlier" } : { role: "assistant", content };
      store.db.transaction((tx) => store.transcript.append(tx, session.id, null, entry, at));
    }
  });
  return session;
}

/** The bytes of the database and its log. Another process reads them, since closing the file here would drop its locks. */
export function onDisk(home) {
  const files = ["agent.db", "agent.db-wal"].map((name) => join(home, name)).filter((path) => existsSync(path));
  return Bun.spawnSync(["cat", ...files]).stdout.toString("latin1");
}
