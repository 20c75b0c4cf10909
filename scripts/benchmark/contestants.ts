// How to start each program and hold a streamed turn with it.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BINARY } from "../../test/support/binary.ts";

const TOKEN = "benchmark-token-0123456789abcdef";
const PEERS = join(import.meta.dir, "peers");

export interface Client {
  newSession(): Promise<string>;
  /** Resolves to all that was streamed. */
  turn(session: string, text: string): Promise<string>;
}

export interface Contestant {
  name: string;
  /** Slow ones get this share of the turns. */
  scale: number;
  tool: { name: string; arguments: object };
  launch(place: { home: string; port: number; modelUrl: string }): { command: string[]; env: Record<string, string> };
  connect(url: string, home: string): Promise<Client>;
}

async function post(url: string, body: object): Promise<string> {
  const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
  return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).text();
}

function installed(folder: string, ...flags: string[]): string {
  const cwd = join(PEERS, folder);
  if (existsSync(join(cwd, "node_modules"))) return cwd;
  if (!Bun.spawnSync([process.execPath, "install", "--silent", ...flags], { cwd }).success)
    throw new Error(`cannot install ${cwd}`);
  return cwd;
}

const ADD = { name: "add", arguments: { a: 1, b: 2 } };
const ownSessionIds = async (): Promise<string> => crypto.randomUUID();

/** With every built-in feature on. Compaction is put out of reach, so that the long session is sent whole. */
export function athena(extra: Record<string, string> = {}): Contestant {
  return {
    name: "Athena",
    scale: 1,
    tool: ADD,
    launch: ({ home, port, modelUrl }) => ({
      command: [BINARY, "serve"],
      env: {
        PATH: process.env.PATH ?? "",
        ATHENA_HOME: home,
        ATHENA_ADDR: `127.0.0.1:${port}`,
        ATHENA_API_TOKEN: TOKEN,
        ATHENA_MESSAGES_PER_MINUTE: "1000000000",
        ATHENA_CONTEXT_TOKENS: "100000000",
        ATHENA_COMPACT_TOKENS: "100000000",
        OPENROUTER_BASE_URL: modelUrl,
        OPENROUTER_API_KEY: "benchmark-key",
        EXA_API_KEY: "benchmark-key",
        EXA_BASE_URL: modelUrl,
        ...extra,
      },
    }),
    connect: async (url) => ({
      newSession: async () => JSON.parse(await post(`${url}/sessions`, { name: crypto.randomUUID() })).id,
      turn: (session, text) => post(`${url}/sessions/${session}/messages/stream`, { text }),
    }),
  };
}

export function bareLoop(): Contestant {
  return fromSource("bare loop", join(installed("bare-loop", "--frozen-lockfile"), "server.js"));
}

/** It has no tools, so it takes only plain turns. */
export function floor(): Contestant {
  return fromSource("floor", join(PEERS, "floor.js"));
}

function fromSource(name: string, server: string): Contestant {
  return {
    name,
    scale: 1,
    tool: ADD,
    launch: ({ port, modelUrl }) => ({
      command: [process.execPath, server],
      env: { PORT: String(port), MODEL_URL: modelUrl },
    }),
    connect: async (url) => ({
      newSession: ownSessionIds,
      turn: (session, text) => post(`${url}/turn`, { session, text }),
    }),
  };
}

function openClaw(modules: string, node: string): Contestant {
  return {
    name: "OpenClaw",
    scale: 0.02,
    tool: { name: "ls", arguments: { path: "." } },
    launch({ home, port, modelUrl }) {
      const models = [
        { id: "mock", name: "mock", reasoning: false, input: ["text"], contextWindow: 1_000_000, maxTokens: 8192 },
      ];
      const settings = {
        gateway: {
          mode: "local",
          bind: "loopback",
          port,
          auth: { mode: "token", token: TOKEN },
          http: { endpoints: { chatCompletions: { enabled: true } } },
        },
        logging: { file: join(home, "openclaw.log") },
        update: { checkOnStart: false },
        telemetry: { enabled: false },
        discovery: { mdns: { mode: "off" } },
        memory: { search: { provider: "none" } },
        models: {
          mode: "replace",
          catalogRefresh: { enabled: false },
          providers: { mock: { baseUrl: modelUrl, apiKey: "x", api: "openai-completions", models } },
        },
        agents: { defaults: { model: { primary: "mock/mock" }, maxConcurrent: 32, heartbeat: { every: "0m" } } },
      };
      mkdirSync(join(home, ".openclaw"), { recursive: true });
      writeFileSync(join(home, ".openclaw/openclaw.json"), JSON.stringify(settings));
      const env = {
        HOME: home,
        PATH: `${dirname(node)}:/usr/bin:/bin`,
        OPENCLAW_DISABLE_BONJOUR: "1",
        OPENCLAW_NO_AUTO_UPDATE: "1",
        OPENCLAW_NO_RESPAWN: "1",
      };
      return { command: [node, join(modules, "openclaw/openclaw.mjs"), "gateway"], env };
    },
    connect: async (url) => ({
      newSession: ownSessionIds,
      turn: (user, content) =>
        post(`${url}/v1/chat/completions`, {
          model: "openclaw/default",
          user,
          stream: true,
          messages: [{ role: "user", content }],
        }),
    }),
  };
}

/** goose speaks the Agent Client Protocol, which is JSON-RPC over a WebSocket. */
async function connectToGoose(url: string, home: string): Promise<Client> {
  const socket = new WebSocket(`${url.replace("http", "ws")}/acp`);
  const waiting = new Map<number, (result: { sessionId: string }) => void>();
  const streamed = new Map<string, string>();
  socket.onmessage = ({ data }) => {
    const { id, result, params } = JSON.parse(data);
    if (params?.sessionId) streamed.set(params.sessionId, (streamed.get(params.sessionId) ?? "") + data);
    else waiting.get(id)?.(result);
  };
  const ask = (method: string, params: object): Promise<{ sessionId: string }> =>
    new Promise((resolve) => {
      waiting.set(waiting.size, resolve);
      socket.send(JSON.stringify({ jsonrpc: "2.0", id: waiting.size - 1, method, params }));
    });
  await new Promise((resolve) => socket.addEventListener("open", resolve));
  await ask("initialize", { protocolVersion: 1, clientCapabilities: {} });
  return {
    newSession: async () => (await ask("session/new", { cwd: home, mcpServers: [] })).sessionId,
    async turn(sessionId, text) {
      streamed.delete(sessionId);
      await ask("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
      return streamed.get(sessionId) ?? "";
    },
  };
}

function goose(modules: string): Contestant {
  return {
    name: "goose",
    scale: 0.1,
    tool: { name: "tree", arguments: { path: ".", depth: 1 } },
    launch: ({ home, port, modelUrl }) => ({
      command: [
        join(modules, `@aaif/goose-binary-linux-${process.arch}/bin/goose`),
        "serve",
        "--port",
        String(port),
        "--with-builtin",
        "developer",
      ],
      env: {
        HOME: home,
        GOOSE_PROVIDER: "openai",
        GOOSE_MODEL: "mock",
        OPENAI_HOST: new URL(modelUrl).origin,
        OPENAI_API_KEY: "x",
        GOOSE_MODE: "auto",
        GOOSE_CONTEXT_LIMIT: "1000000",
        GOOSE_DISABLE_KEYRING: "1",
        GOOSE_TELEMETRY_OFF: "1",
        GOOSE_TELEMETRY_ENABLED: "false",
        GOOSE_DISABLE_SESSION_NAMING: "true",
      },
    }),
    connect: connectToGoose,
  };
}

/** The whole products. They take about 1 GB, and OpenClaw needs Node 24. */
export function products(node: string): Contestant[] {
  if (Number(/\d+/.exec(Bun.spawnSync([node, "--version"]).stdout.toString())?.[0]) < 24)
    throw new Error("OpenClaw needs Node 24: pass --node=PATH");
  const modules = join(installed("products", "--no-save"), "node_modules");
  return [goose(modules), openClaw(modules, node)];
}
