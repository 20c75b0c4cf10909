// The compiled binary, run as its users run it, in an otherwise empty environment.
import { Database } from "bun:sqlite";
import { join, resolve } from "node:path";
import { defer, tempDir } from "./cleanup.ts";
import { fakeModel } from "./fake-model.ts";
import { until } from "./wait.ts";

export const BINARY = resolve(import.meta.dir, "../../dist/athena");
export const API_TOKEN = "operator-token-0123456789";

async function collect(stream, onText) {
  for await (const text of stream.pipeThrough(new TextDecoderStream())) onText(text);
}

/** Each event of a server-sent stream, as `{ event, data, id }`. */
export async function* events(response) {
  let buffer = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const blocks = (buffer + text).split("\n\n");
    buffer = blocks.pop();
    for (const block of blocks) {
      const field = (name) => new RegExp(`^${name}: (.*)$`, "m").exec(block)?.[1];
      if (field("event")) yield { event: field("event"), data: JSON.parse(field("data")), id: field("id") };
    }
  }
}

export function apiClient(url, defaultHeaders = { authorization: `Bearer ${API_TOKEN}` }) {
  const raw = (method, path, body, headers = {}, signal) =>
    fetch(url + path, {
      method,
      body: body && JSON.stringify(body),
      headers: { ...defaultHeaders, ...headers },
      signal,
    });
  const request = async (...args) => {
    const response = await raw(...args);
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text && JSON.parse(text) };
  };
  return {
    raw,
    request,
    get: (path, headers) => request("GET", path, undefined, headers),
    post: (path, body, headers) => request("POST", path, body, headers),
    newSession: async (name = crypto.randomUUID()) => (await request("POST", "/sessions", { name })).body.id,
    say: (id, text, headers) => request("POST", `/sessions/${id}/messages`, { text }, headers),
    stream: async (id, text, headers) =>
      events(await raw("POST", `/sessions/${id}/messages/stream`, { text }, headers)),
    messages: async (id) => (await request("GET", `/sessions/${id}/messages`)).body.messages,
  };
}

/** One installation: a home, a fake model, and ways to run commands on it. A variable set to undefined is left out. */
export function installation({ env = {}, home = tempDir(), model = fakeModel(), binary = BINARY } = {}) {
  const environment = (extra) => {
    const all = {
      HOME: home,
      ATHENA_HOME: home,
      ATHENA_TIMEZONE: "UTC",
      ATHENA_SANDBOX: "off",
      ATHENA_MESSAGES_PER_MINUTE: "1000000000",
      ATHENA_API_TOKEN: API_TOKEN,
      ATHENA_ADDR: "127.0.0.1:0",
      ...model.env,
      ...env,
      ...extra,
    };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  };

  /** `stdout` and `stderr` grow as it runs. */
  const spawn = (args, { env: extra, stdin = "ignore", cwd = home } = {}) => {
    const child = Bun.spawn([binary, ...args], { env: environment(extra), cwd, stdin, stdout: "pipe", stderr: "pipe" });
    const running = { child, stdout: "", stderr: "" };
    const output = [
      collect(child.stdout, (text) => (running.stdout += text)),
      collect(child.stderr, (text) => (running.stderr += text)),
    ];
    running.exited = Promise.all([child.exited, ...output]).then(([code]) => code);
    running.kill = (signal = "SIGKILL") => (child.kill(signal), child.exited);
    defer(running.kill);
    return running;
  };

  const run = async (args, { input, ...options } = {}) => {
    const running = spawn(args, { stdin: input === undefined ? "ignore" : Buffer.from(input), ...options });
    const code = await running.exited;
    return { code, stdout: running.stdout, stderr: running.stderr };
  };

  /** Resolves once the API takes input. */
  const serve = async ({ args = ["serve"], ...options } = {}) => {
    const running = spawn(args, options);
    const url = await until(() => {
      if (running.child.exitCode !== null || running.child.signalCode) throw new Error(`it exited: ${running.stderr}`);
      return /listening on (\S+)/.exec(running.stderr)?.[1];
    }, "the server to listen");
    return Object.assign(running, { url, api: apiClient(url) });
  };

  /** Runs in a pseudo-terminal. `screen` is everything that it has written. */
  const terminal = (args, { env: extra } = {}) => {
    const session = { screen: "" };
    const decoder = new TextDecoder();
    const child = Bun.spawn([binary, ...args], {
      env: environment({ TERM: "xterm", ...extra }),
      cwd: home,
      terminal: {
        cols: 100,
        rows: 30,
        data: (_terminal, bytes) => void (session.screen += decoder.decode(bytes, { stream: true })),
      },
    });
    defer(() => (child.kill("SIGKILL"), child.exited));
    let read = 0;
    return Object.assign(session, {
      child,
      type: (keys) => child.terminal.write(keys),
      /** Waits for text to appear after whatever was last waited for. */
      async sees(text) {
        const found = await until(
          () => Bun.stripANSI(session.screen).indexOf(text, read) + 1,
          `"${text}" on the screen`,
        );
        read = found - 1 + text.length;
      },
    });
  };

  const database = join(home, "agent.db");
  const query = (sql, ...params) => {
    using db = new Database(database);
    db.run("PRAGMA busy_timeout = 5000");
    return db.query(sql).all(...params);
  };
  return { home, model, database, environment, spawn, run, serve, terminal, query };
}
