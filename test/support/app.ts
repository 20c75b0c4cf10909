// A whole Athena in the test's own process: the real loop and a real database, with a fake model at the wire.
import { parseSlash, runSlash } from "../../src/channels/slash/dispatch.ts";
import { configFrom } from "../../src/config.ts";
import { trustOf } from "../../src/engine/tools/tool-context.ts";
import { wire } from "../../src/main.ts";
import { BACKGROUND } from "../../src/store/processes.ts";
import { OWNER } from "../../src/store/users.ts";
import { defer, tempDir } from "./cleanup.ts";
import { call, fakeModel } from "./fake-model.ts";

process.env.TZ = "UTC";

export const ORIGIN = { transport: "test" };

/** A clock that the test moves. */
export function manualClock(start = "2027-03-10T09:00:00Z") {
  let now = Date.parse(start);
  return {
    now: () => now,
    newId: () => Bun.randomUUIDv7(),
    advance: (ms) => void (now += ms),
    set: (time) => void (now = Date.parse(time)),
  };
}

/** Pass an earlier one's `home` and `model` for a second process on its database. `background` starts the features' loops. */
export async function startApp({
  env = {},
  home = tempDir(),
  model = fakeModel(),
  role = "serve",
  background = false,
  ...substitutes
} = {}) {
  const config = configFrom({
    ATHENA_HOME: home,
    ATHENA_TIMEZONE: "UTC",
    ATHENA_LOG: "off",
    ATHENA_SANDBOX: "off",
    ATHENA_MESSAGES_PER_MINUTE: "1000000000",
    PATH: process.env.PATH,
    ...model.env,
    ...env,
  });
  const app = await wire(config, role, substitutes);
  const { runner, turns, store } = app;
  if (role !== "cli") store.processes.announce(app.peers.id, BACKGROUND);
  runner.open(() => true);
  const stopping = new AbortController();
  const loops = background ? app.features.map((feature) => feature.background?.(stopping.signal)) : [];
  let closed;
  const close = () => {
    stopping.abort();
    return (closed ??= Promise.all(loops).then(() => app.close()));
  };
  defer(close);

  /** One user in one session. */
  const as = (user, name = "default") => {
    const session = store.sessions.open(user, name);
    const send = (text, extra = {}) => turns.accept({ user, sessionId: session.id, text, origin: ORIGIN, ...extra });
    const say = async (text, extra) => turns.follow(send(text, extra));
    const entries = () => store.transcript.range(session.id).map(({ entry }) => entry);
    return {
      user,
      session,
      send,
      say,
      entries,
      slash: (text) =>
        runSlash(app.commands, parseSlash(text), { user, session: store.sessions.find(session.id), origin: ORIGIN }),
      /** Has the model make one call. Gives the result's entry, with `json` if it holds JSON, and the turn's `outputs`. */
      async use(tool, args = {}) {
        model.script(call(tool, args));
        const { outputs } = await say(`Use ${tool}.`);
        const entry = entries().findLast(({ role }) => role === "tool");
        return { ...entry, outputs, json: /^[[{]"/.test(entry.content) ? JSON.parse(entry.content) : undefined };
      },
    };
  };
  const guest = (name = "guest") => as(store.users.findOrCreate({ transport: "http", externalId: name }));
  const trust = (sessionId) => trustOf(store.sessions.find(sessionId), config, app.clock.now());
  return { ...app, engine: app, trust, close, home, model, as, guest, ...as(OWNER) };
}
