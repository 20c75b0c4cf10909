// One installation with every channel open: `athena start`, a REPL beside it, and another user who keeps asking.
import { join } from "node:path";
import { OWNER } from "../../../src/store/users.ts";
import { STAND_IN } from "../../../test/claude-code/support.ts";
import { upgradable } from "../../../test/ops/support.ts";
import { startApp } from "../../../test/support/app.ts";
import { missing, tempDir } from "../../../test/support/cleanup.ts";
import { fakeGithub, skillText } from "../../../test/support/fake-github.ts";
import { fakeMcp, fakeTool, mcpConfig, textResult } from "../../../test/support/fake-mcp.ts";
import { fakeMessages } from "../../../test/support/fake-messages.ts";
import { call, said } from "../../../test/support/fake-model.ts";
import { fakeTelegram } from "../../../test/support/fake-telegram.ts";
import { localSite } from "../../../test/support/sandbox.ts";
import { BROWSER_ENV, twoStepSite } from "../../../test/support/two-step-site.ts";
import { until } from "../../../test/support/wait.ts";
import { writer } from "../corpus.ts";
import { LONG_SESSION, populate } from "./population.ts";
import { type Timing, unwatched, type Work, watcher } from "./stalls.ts";

const ACCOUNT = 42;
const PATIENCE_MS = 600_000;
const PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export const MCP_TOOL = "wiki_search";
const REPLY = "All done.";

/** The message that makes the model call a tool. */
export function order(tool: string, args: object): string {
  return `Use ${tool} ${JSON.stringify(args)}`;
}

function obey({ last }): unknown {
  if (said(last).startsWith("Use the add")) return call("add", { a: 19, b: 23 });
  const [, tool, args] = (last.role === "user" && [...said(last).matchAll(/^Use (\w+) (\{.*\})$/gm)].at(-1)) || [];
  return tool ? call(tool, JSON.parse(args)) : REPLY;
}

export type Site = Awaited<ReturnType<typeof openSite>>;

export async function openSite(messages: number) {
  const [telegram, github] = [fakeTelegram({ allow: [ACCOUNT] }), fakeGithub()];
  github.push("main", { "SKILL.md": skillText("kit") });
  const sandbox = { ...BROWSER_ENV, ATHENA_SANDBOX: missing("bwrap") ? "off" : "bubblewrap", PATH: process.env.PATH };
  const skills = tempDir();
  await Bun.write(join(skills, "owned/SKILL.md"), skillText("owned"));
  const exa = localSite(() => Response.json({ results: [{ url: "https://site.test/", text: "A result." }] }));
  const features = {
    ...sandbox,
    ...fakeMessages().env,
    ...mcpConfig({
      wiki: fakeMcp([fakeTool(MCP_TOOL, { run: ({ bytes = 400 }) => textResult("word ".repeat(bytes / 5)) })]).entry,
    }),
    ATHENA_CLAUDE_PATH: STAND_IN,
    ATHENA_SKILLS_DIR: skills,
    EXA_API_KEY: "exa-key-0123456789",
    EXA_BASE_URL: `http://127.0.0.1:${exa.port}`,
  };
  const home = upgradable({ ...telegram.env, ...github.env, ...features, ATHENA_DAILY_USD: "1000" });
  const { model, query } = home;
  model.fallback = obey;

  const app = await startApp({ home: home.home, model, env: features });
  if (messages > 0) populate(app, messages);
  const long = app.store.sessions.open(OWNER, LONG_SESSION);
  app.store.users.link({ transport: "telegram", externalId: String(ACCOUNT) }, OWNER);
  const offered = app.features.flatMap((feature) => feature.tools).filter(({ offer }) => offer !== "never");
  const tools = [...new Set(["load_tools", MCP_TOOL, ...offered.map(({ name }) => name)])];
  await app.close();

  let service = await home.serve({ args: ["start"] });
  let repl = home.spawn([LONG_SESSION], { stdin: "pipe" });
  const { api, url } = service;
  const watched = await watcher(url);
  /** Without the REPL, an operation is one that stops the service, and nobody watches it. */
  const isWhole = (): boolean => !repl.child.killed;
  const stop = (): Promise<unknown> => Promise.all([repl.kill("SIGTERM"), service.kill("SIGTERM")]);

  const newest = (table: string): string | number => query(`SELECT id FROM ${table} ORDER BY rowid DESC LIMIT 1`)[0].id;
  const say = (text: string): Promise<unknown> => api.say(long.id, text);
  const chat = telegram.chat(ACCOUNT);
  const isIdle = (): boolean =>
    query(
      `SELECT 1 FROM runs INDEXED BY one_run_at_a_time WHERE status = 'running'
       UNION ALL SELECT 1 FROM outbox WHERE parked IS NULL UNION ALL SELECT 1 FROM forgotten_facts
       UNION ALL SELECT 1 FROM deleted_sessions UNION ALL SELECT 1 FROM passages WHERE session_id IS NULL
       UNION ALL SELECT 1 FROM claude_volumes
       UNION ALL SELECT 1 FROM search_cursor WHERE rewrite IS NOT NULL LIMIT 1`,
    ).length === 0;
  const idle = (): Promise<unknown> => until(isIdle, "the installation to be idle", PATIENCE_MS);

  const toBot = (message: { text?: string; document?: object; caption?: string }): Promise<void> => {
    const { promise, resolve } = Promise.withResolvers<void>();
    // A task's result or a reminder can arrive meanwhile.
    telegram.onSent = (sent) => (message.text?.startsWith("/") || sent.text === REPLY) && resolve();
    chat.send(message);
    return promise;
  };
  /** Each resolves once the answer has been shown. */
  const channels: Record<string, (text: string) => Promise<unknown>> = {
    HTTP: (text) => (text.startsWith("/") ? api.post(`/sessions/${long.id}/commands`, { text }) : say(text)),
    REPL(text) {
      repl.stderr = "";
      // It takes a line at a time, so the answer to the second comes after all of the first's.
      repl.child.stdin.write(`${text}\n/end\n`);
      return until(() => repl.stderr.includes("no command /end"), `the REPL to answer ${text}`);
    },
    Telegram: (text) => toBot({ text }),
  };

  return {
    api,
    url,
    channels,
    tools,
    home,
    telegram,
    github,
    toBot,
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
    refuseFailedCall(tool: string): void {
      const [last] = query(
        `SELECT content, detail ->> 'name' AS name, detail ->> 'status' AS status FROM messages
         WHERE session_id = ? AND role = 'tool' ORDER BY seq DESC LIMIT 1`,
        long.id,
      );
      if (last?.name !== tool || last.status === "failed") throw new Error(last?.content);
    },
    /** Puts every channel back in the long session, untainted and with nothing waiting. */
    async reset(): Promise<void> {
      if (!isWhole()) {
        await stop();
        service = await home.serve({ args: ["start"] });
        repl = home.spawn([LONG_SESSION], { stdin: "pipe" });
      }
      await idle();
      model.requests.length = 0;
      query("DELETE FROM approvals");
      query("UPDATE sessions SET tainted = 0 WHERE id = ? AND tainted", long.id);
      query("UPDATE users SET current_session = (SELECT id FROM sessions WHERE id = ?) WHERE id = 1", long.id);
    },
    time: (work: Work): Promise<Timing> => (isWhole() ? watched(work, service.child.pid) : unwatched(work)),
    leaveAlone: () => repl.kill("SIGTERM"),
    stop,
  };
}
