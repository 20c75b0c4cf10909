import { expect, test } from "bun:test";
import { appendFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { readServerList, serverListOf } from "../../src/features/mcp/config-file.ts";
import { addServer, removeServer } from "../../src/features/mcp/edit-file.ts";
import { startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { fakeMcp, fakeTool, isRunning, mcpConfig, referenceServer } from "../support/fake-mcp.ts";
import { call } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

const url = "http://127.0.0.1:1/mcp";
const VARIABLES = { API_KEY: "key-0123456789", HOME: "/home/ann" };
const signed = { link: { url, headers: { Authorization: "Bearer key-0123456789" } } };
const bearer = (key) => ({ Authorization: `Bearer ${key}` });
const one = (a) => ({ mcpServers: { a } });

test.each([
  ["VS Code's inputs", { servers: { a: { type: "http", url, headers: bearer("${input:api-key}") } } }, signed],
  [
    "VS Code's settings",
    {
      mcp: {
        inputs: [{ id: "mode", default: "ro" }],
        servers: { a: { command: "x", args: ["${input:mode}", "${workspaceFolder}${/}db", "${userHome}"] } },
      },
    },
    { link: { args: ["ro", "/project/db", "/home/ann"] } },
  ],
  ["Cursor's variables", one({ url, headers: bearer("${env:API_KEY}") }), signed],
  ["Cursor's command line", one({ command: "npx -y tool" }), { link: { command: "npx", args: ["-y", "tool"] } }],
  [
    "Cursor's client",
    one({ url, auth: { CLIENT_ID: "me", scopes: ["a", "b"] } }),
    { link: { oauth: { clientId: "me", scope: "a b" } } },
  ],
  [
    "Windsurf",
    one({ serverUrl: url, headers: bearer("${API_KEY}"), disabledTools: ["rm"] }),
    { ...signed, excludeTools: ["rm"] },
  ],
  [
    "Gemini",
    one({ httpUrl: url, headers: bearer("$API_KEY"), timeout: 30_000, trust: true }),
    { ...signed, timeoutMs: 30_000, autoApprove: [] },
  ],
  ["a password with a $", one({ command: "x", env: { P: "pa$HOME" } }), { link: { env: { P: "pa$HOME" } } }],
  [
    "a Claude Code plugin",
    { a: { type: "sse", url: `${url}?k=\${API_KEY}` } },
    { link: { isSse: true, url: `${url}?k=key-0123456789` } },
  ],
  [
    "Claude on Windows",
    one({ command: "cmd", args: ["/c", "npx", "tool"] }),
    { link: { command: "npx", args: ["tool"] } },
  ],
  ["Cline", one({ type: "streamableHttp", url, timeout: 60 }), { timeoutMs: 60_000 }],
])("an entry loads as it is written for %s", (_, file, entry) => {
  const list = serverListOf(JSON.stringify(file), "/project/.vscode/mcp.json", VARIABLES);
  expect(list).toMatchObject({ leftOut: [], entries: [{ name: "a", ...entry }] });
  expect(list.secrets.includes(VARIABLES.API_KEY)).toBe(JSON.stringify(entry).includes(VARIABLES.API_KEY));
});

test("a fragment copied from a README loads, and can be added to", () => {
  const file = join(tempDir(), "mcp.json");
  writeFileSync(file, '"mcp": {"servers": {"a": {"command": "x"}}} // mine');
  addServer(file, "b", { command: "y" }, {});
  expect(readServerList(file, {}).entries.map(({ name }) => name)).toEqual(["a", "b"]);
});

test("keys come from the files that an entry names, and Gemini's switches hold", () => {
  const folder = tempDir();
  writeFileSync(join(folder, "keys.env"), "A=from-env-file");
  writeFileSync(join(folder, "token"), "from-own-file\n");
  const a = { command: "x", envFile: "${workspaceFolder}/keys.env", env: { B: "${file:token}" } };
  const text = JSON.stringify({ mcp: { excluded: ["b"] }, mcpServers: { a, b: a } });
  expect(serverListOf(text, join(folder, "mcp.json"), {})).toMatchObject({
    entries: [{ link: { env: { A: "from-env-file", B: "from-own-file" } } }],
    disabled: ["b"],
    secrets: ["from-env-file", "from-own-file"],
  });
});

test("tools that an entry leaves out are not offered", async () => {
  const { entry } = fakeMcp(["one", "two", "three"].map((name) => fakeTool(name)));
  const app = await startApp({
    env: mcpConfig({ wiki: { ...entry, includeTools: ["one", "two"], excludeTools: ["two"] } }),
  });
  expect((await app.use("load_tools", { features: ["wiki"] })).content).toBe("Opened wiki: one.");
});

test.each([
  [400, { error: { code: -32_022, message: "Unsupported protocol version", data: { supported: ["2099-01-01"] } } }],
  [200, { result: { protocolVersion: "2099-01-01", capabilities: {}, serverInfo: { name: "new", version: "1" } } }],
])("a server that refuses our revision with status %d is named as that", async (status, answer) => {
  const { entry } = fakeMcp([], { guard: () => Response.json({ jsonrpc: "2.0", id: 0, ...answer }, { status }) });
  const { stdout } = await installation({ env: mcpConfig({ wiki: entry }) }).run(["mcp", "list"]);
  expect(stdout).toMatch(/does not speak Athena's revision of MCP, 20.*2099-01-01/);
});

test("adding and removing keep every other server and comment, in any layout", () => {
  const file = join(tempDir(), "mcp.json");
  const layout = fc.record({
    size: fc.integer({ min: 1, max: 3 }),
    at: fc.nat(),
    eol: fc.constantFrom("\n", "\r\n", " "),
    comma: fc.constantFrom("", ","),
  });
  return fc.assert(
    fc.property(layout, ({ size, at, eol, comma }) => {
      const names = ["a", "b", "c"].slice(0, size);
      const note = (text) => (eol === " " ? `/* ${text} */ ` : `// ${text}${eol}`);
      const rows = names.map(
        (name, index) =>
          `${note(`over ${name}`)}"${name}": {"command": "x"}${index < size - 1 ? "," : comma} ${note(`by ${name}`)}`,
      );
      writeFileSync(file, `{"theme": 1, "servers": {${eol}${rows.join("")}}}`);
      removeServer(file, names[at % size]);
      addServer(file, "z", { command: "y" }, {});
      expect(readServerList(file, {}).entries.map(({ name }) => name)).toEqual([...names.toSpliced(at % size, 1), "z"]);
      expect(readFileSync(file, "utf8").match(/theme|over|by/g)).toHaveLength(1 + 2 * size);
    }),
    { seed: 3, numRuns: 40 },
  );
});

test("add writes a private file, and refuses what would not load or would overwrite", async () => {
  const { run, home } = installation();
  const file = join(home, "mcp.json");
  await run(["mcp", "add", "notes", "-e", "A=1", "--env", "B=x=y", "--", "npx", "-y", "tool", "-e", "--help"]);
  await run(["mcp", "add", "--transport", "sse", "wiki", url, "-H", "X-Key: a:b"]);
  await run(["mcp", "add", "pasted", '{"type": "stdio", "command": "x"}']);
  const saved = readFileSync(file, "utf8");
  expect(JSON.parse(saved).mcpServers).toEqual({
    notes: { command: "npx", args: ["-y", "tool", "-e", "--help"], env: { A: "1", B: "x=y" } },
    wiki: { url, type: "sse", headers: { "X-Key": "a:b" } },
    pasted: { type: "stdio", command: "x" },
  });
  expect(statSync(file).mode & 0o077).toBe(0);
  expect((await run(["mcp", "add", "wiki", url])).stderr).toContain("already a server named wiki");
  expect((await run(["mcp", "add", "b", url, "-H", "K: ${UNSET}"])).stderr).toContain("needs the variable UNSET");
  expect((await run(["mcp", "remove", "b"])).stderr).toContain("there are: pasted, wiki, notes");
  expect(readFileSync(file, "utf8")).toBe(saved);
});

test("a running Athena follows the file, and leaves the other servers running", async () => {
  const athena = installation();
  const settings = join(athena.home, ".env");
  writeFileSync(settings, "");
  const server = await athena.serve();
  const logs = (text) => until(() => server.stderr.includes(text), text);
  const [local, remote] = [referenceServer("everything", ["stdio"]), fakeMcp([fakeTool("search")])];
  const session = await server.api.newSession();
  await server.api.say(session, "hello");
  await athena.run(["mcp", "add", "all", JSON.stringify(local.entry)]);
  await logs("mcp server all is connected");

  appendFileSync(settings, "WIKI_KEY=a-later-key\n");
  await athena.run(["mcp", "add", "wiki", remote.entry.url, "-H", "X-Key: ${WIKI_KEY}"]);
  await logs("mcp server wiki is connected");
  athena.model.script(call("search", { q: "x" }), "found");
  await server.api.say(session, "look");
  expect(remote.calls).toHaveLength(1);
  expect(remote.requests.at(-1).headers.get("x-key")).toBe("a-later-key");
  expect(JSON.stringify(athena.model.last.messages[0])).toContain("- wiki: MCP server");

  const file = join(athena.home, "mcp.json");
  const whole = readFileSync(file, "utf8");
  writeFileSync(file, whole.slice(0, 20));
  await logs("the MCP servers stay as they were");
  expect(local.pids().map(isRunning)).toEqual([true]);
  writeFileSync(file, whole);
  await athena.run(["mcp", "remove", "all"]);
  await until(() => !local.pids().some(isRunning), "the removed server to end");
  await server.api.say(session, "and now?");
  expect(JSON.stringify(athena.model.last.messages[0])).not.toContain("- all: MCP server");
  expect(remote.sessions.size).toBe(1);
});
