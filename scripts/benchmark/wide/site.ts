// One installation with every channel open: `athena start`, a REPL beside it, and another user who keeps asking.
import { OWNER } from "../../../src/store/users.ts";
import { startApp } from "../../../test/support/app.ts";
import { API_TOKEN, apiClient, installation } from "../../../test/support/binary.ts";
import { missing } from "../../../test/support/cleanup.ts";
import { fakeGithub } from "../../../test/support/fake-github.ts";
import { call, said } from "../../../test/support/fake-model.ts";
import { fakeTelegram } from "../../../test/support/fake-telegram.ts";
import { BROWSER_ENV, twoStepSite } from "../../../test/support/two-step-site.ts";
import { until } from "../../../test/support/wait.ts";
import { writer } from "../corpus.ts";
import { LONG_SESSION, populate } from "./population.ts";
import { type Timing, watched } from "./stalls.ts";

const ACCOUNT = 42;
const PATIENCE_MS = 600_000;
const PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const REPLY = "All done.";

/** The message that makes the model call a tool. */
export function order(tool: string, args: object): string {
  return `Use ${tool} ${JSON.stringify(args)}`;
}

function obey({ last }): unknown {
  if (said(last).startsWith("Use the add")) return call("add", { a: 19, b: 23 });
  const [, tool, args] = (last.role === "user" && /^Use (\w+) (\{.*)$/s.exec(said(last))) || [];
  return tool ? call(tool, JSON.parse(args)) : REPLY;
}

export type Site = Awaited<ReturnType<typeof openSite>>;

export async function openSite(messages: number) {
  const [telegram, github] = [fakeTelegram({ allow: [ACCOUNT] }), fakeGithub()];
  github.push("main", { "SKILL.md": "---\nname: kit\ndescription: A kit.\n---\nUse it." });
  const sandbox = { ...BROWSER_ENV, ATHENA_SANDBOX: missing("bwrap") ? "off" : "bubblewrap", PATH: process.env.PATH };
  const home = installation({ env: { ...telegram.env, ...github.env, ...sandbox, ATHENA_DAILY_USD: "1000" } });
  const { model, query } = home;
  model.fallback = obey;

  const app = await startApp({ home: home.home, model, env: sandbox });
  if (messages > 0) populate(app, messages);
  const long = app.store.sessions.open(OWNER, LONG_SESSION);
  app.store.users.link({ transport: "telegram", externalId: String(ACCOUNT) }, OWNER);
  const tools = app.features.flatMap((feature) => feature.tools.map(({ name }) => name));
  await app.close();

  const began = performance.now();
  const { api, url, child, kill } = await home.serve({ args: ["start"] });
  const startMs = performance.now() - began;
  const bystander = apiClient(url, { authorization: `Bearer ${API_TOKEN}`, "x-athena-user": "bystander" });
  const theirs = await bystander.newSession();
  let probes = 0;
  // /health shows a blocked event loop. Only a write shows that another process holds the database.
  const probe = (): Promise<unknown> =>
    probes++ % 2 ? bystander.get("/health") : bystander.request("PATCH", `/sessions/${theirs}`, { name: "mine" });

  const newest = (table: string): string | number => query(`SELECT id FROM ${table} ORDER BY rowid DESC LIMIT 1`)[0].id;
  const say = (text: string): Promise<unknown> => api.say(long.id, text);
  const repl = home.spawn([LONG_SESSION], { stdin: "pipe" });
  const chat = telegram.chat(ACCOUNT);
  const isIdle = (): boolean =>
    query(
      `SELECT 1 FROM runs INDEXED BY one_run_at_a_time WHERE status = 'running'
       UNION ALL SELECT 1 FROM outbox WHERE parked IS NULL UNION ALL SELECT 1 FROM forgotten_facts
       UNION ALL SELECT 1 FROM deleted_sessions UNION ALL SELECT 1 FROM passages WHERE session_id IS NULL
       UNION ALL SELECT 1 FROM search_cursor WHERE rewrite IS NOT NULL LIMIT 1`,
    ).length === 0;
  const idle = (): Promise<unknown> => until(isIdle, "the installation to be idle", PATIENCE_MS);

  /** Each resolves once the answer has been shown. */
  const channels: Record<string, (text: string) => Promise<unknown>> = {
    HTTP: (text) => (text.startsWith("/") ? api.post(`/sessions/${long.id}/commands`, { text }) : say(text)),
    REPL(text) {
      repl.stderr = "";
      // It takes a line at a time, so the answer to the second comes after all of the first's.
      repl.child.stdin.write(`${text}\n/end\n`);
      return until(() => repl.stderr.includes("no command /end"), `the REPL to answer ${text}`);
    },
    Telegram(text) {
      const { promise, resolve } = Promise.withResolvers();
      // A task's result or a reminder can arrive meanwhile.
      telegram.onSent = (sent) => (text.startsWith("/") || sent.text === REPLY) && resolve();
      chat.say(text);
      return promise;
    },
  };

  return {
    api,
    url,
    channels,
    tools,
    startMs,
    query,
    newest,
    say,
    idle,
    longId: long.id,
    /** A web site on loopback. */
    origin: twoStepSite().url,
    write: writer(Date.now()),
    picture: Uint8Array.fromBase64(PICTURE),
    use: Object.assign((tool: string, args: object) => say(order(tool, args)), {
      /** Approves whatever the last call asked for. */
      async approved(): Promise<void> {
        for (const { id } of (await api.get("/approvals")).body.approvals)
          await api.post(`/approvals/${id}`, { approve: true });
      },
    }),
    async run(...words: string[]): Promise<string> {
      const { code, stdout, stderr } = await home.run(words);
      if (code !== 0) throw new Error(stderr.trim() || stdout);
      return stdout;
    },
    /** Puts every channel back in the long session, untainted and with nothing waiting. */
    async reset(): Promise<void> {
      await idle();
      model.requests.length = 0;
      query("DELETE FROM approvals");
      query("UPDATE sessions SET tainted = 0 WHERE id = ? AND tainted", long.id);
      query("UPDATE users SET current_session = (SELECT id FROM sessions WHERE id = ?) WHERE id = 1", long.id);
    },
    time: (work: () => Promise<unknown>): Promise<Timing> => watched(work, probe, child.pid),
    close: () => Promise.all([repl.kill(), kill()]),
  };
}
