// MCP servers for tests: the reference ones from npm, and a scripted one on loopback for what they never do.
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { defer, tempDir } from "./cleanup.ts";
import { until } from "./wait.ts";

export function referencePath(name, file = "index.js") {
  return resolve(import.meta.dir, `../../node_modules/@modelcontextprotocol/server-${name}/dist/${file}`);
}

export function mcpConfig(mcpServers) {
  const file = join(tempDir(), "mcp.json");
  writeFileSync(file, JSON.stringify({ mcpServers }));
  return { ATHENA_MCP_CONFIG: file };
}

/** A reference server behind a shell script, which runs `before` first. `pids()` lists each start's process. */
export function referenceServer(name, args = [], before = "") {
  const file = join(tempDir(), "pids");
  writeFileSync(file, "");
  const script = `echo $$ >> ${file}\n${before}\nexec "$@"`;
  return {
    entry: { command: "/bin/sh", args: ["-c", script, "sh", process.execPath, referencePath(name), ...args] },
    file,
    pids: () => readFileSync(file, "utf8").split("\n").filter(Boolean).map(Number),
  };
}

/** A process that has ended but was not yet collected counts as ended. */
export function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** server-everything over HTTP, kept to loopback. Pass an earlier one's `port` to restart it. */
export async function everythingOverHttp(port = 0, transport = "streamableHttp") {
  const launcher = `
    const { Server } = require("node:http");
    const { listen } = Server.prototype;
    Server.prototype.listen = function () {
      return listen.call(this, ${port}, "127.0.0.1", () => Bun.write(process.env.PORT_FILE, String(this.address().port)));
    };
    await import(${JSON.stringify(referencePath("everything", `transports/${transport}.js`))});`;
  const portFile = join(tempDir(), "port");
  writeFileSync(portFile, "");
  const child = Bun.spawn([process.execPath, "-e", launcher], {
    env: { PORT_FILE: portFile },
    stdio: ["ignore", "ignore", "ignore"],
  });
  const kill = () => (child.kill("SIGKILL"), child.exited);
  defer(kill);
  const bound = await until(() => Number(readFileSync(portFile, "utf8")), "server-everything to listen");
  return { port: bound, entry: { url: `http://127.0.0.1:${bound}/${transport === "sse" ? "sse" : "mcp"}` }, kill };
}

export const textResult = (text) => ({ content: [{ type: "text", text }] });

/** A read-only tool that answers with its own name and arguments, unless `run` gives a result or a Response. */
export function fakeTool(name, extra = {}) {
  return {
    name,
    description: `Does ${name}.`,
    inputSchema: { type: "object" },
    annotations: { readOnlyHint: true, openWorldHint: false },
    ...extra,
  };
}

/** `guard` sees each request first, and may answer it. */
export function fakeMcp(tools, { pageSize = 100, instructions, guard } = {}) {
  const streams = new Set();
  const fake = {
    tools,
    calls: [],
    notifications: [],
    requests: [],
    sessions: new Set(),
    isListening: () => streams.size > 0,
    announceChange() {
      const message = JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
      for (const stream of streams) stream.enqueue(`data: ${message}\n\n`);
    },
  };
  const results = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: "fake", version: "1" },
      instructions,
    }),
    ping: () => ({}),
    "tools/list"({ cursor = 0 } = {}) {
      const end = Number(cursor) + pageSize;
      return {
        tools: fake.tools.slice(Number(cursor), end),
        nextCursor: end < fake.tools.length ? String(end) : undefined,
      };
    },
    "tools/call"({ name, arguments: args }) {
      fake.calls.push({ name, args });
      return fake.tools.find((tool) => tool.name === name).run?.(args) ?? textResult(`${name} ${JSON.stringify(args)}`);
    },
  };
  const fetch = async (request) => {
    fake.requests.push({ method: request.method, headers: new Headers(request.headers) });
    const refusal = await guard?.(request);
    if (refusal) return refusal;
    let session = request.headers.get("mcp-session-id");
    if (session && !fake.sessions.has(session)) return new Response("no such session", { status: 404 });
    if (request.method === "DELETE") return new Response(null, { status: fake.sessions.delete(session) ? 200 : 404 });
    if (request.method === "GET") {
      let own;
      const body = new ReadableStream({
        start: (controller) => (streams.add((own = controller)), controller.enqueue(": open\n\n")),
        cancel: () => streams.delete(own),
      });
      return new Response(body, { headers: { "content-type": "text/event-stream" } });
    }
    const { id, method, params } = await request.json();
    if (id === undefined) return fake.notifications.push(method) && new Response(null, { status: 202 });
    if (!session) fake.sessions.add((session = crypto.randomUUID()));
    const result = await results[method](params);
    if (result instanceof Response) return result;
    return Response.json({ jsonrpc: "2.0", id, result }, { headers: { "mcp-session-id": session } });
  };
  const listen = (port) => Bun.serve({ hostname: "127.0.0.1", port, idleTimeout: 0, fetch });
  let server = listen(0);
  const { port } = server;
  fake.origin = `http://127.0.0.1:${port}`;
  fake.entry = { url: `${fake.origin}/mcp` };
  fake.stop = () => (fake.sessions.clear(), streams.clear(), void server.stop(true));
  fake.start = () => void (server = listen(port));
  defer(fake.stop);
  return fake;
}
