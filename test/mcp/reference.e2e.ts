import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../support/app.ts";
import { approve } from "../support/approve.ts";
import { tempDir } from "../support/cleanup.ts";
import { everythingOverHttp, mcpConfig, referenceServer } from "../support/fake-mcp.ts";

async function overStdio() {
  const { entry, pids } = referenceServer("everything", ["stdio"]);
  return { entry, kill: () => process.kill(pids().at(-1), "SIGKILL"), revive() {} };
}

async function overHttp(transport, declared) {
  const server = await everythingOverHttp(0, transport);
  return {
    ...server,
    entry: { ...server.entry, ...declared },
    revive: () => everythingOverHttp(server.port, transport),
  };
}

describe.each([
  ["stdio", overStdio],
  ["HTTP", overHttp],
  ["SSE", () => overHttp("sse", { type: "sse" })],
  ["SSE that the entry does not name", () => overHttp("sse")],
])("server-everything over %s", (_, start) => {
  test("text, structured results, images and resources reach the model", async () => {
    const app = await startApp({ env: mcpConfig({ all: (await start()).entry }) });
    await app.use("load_tools", { features: ["all"] });
    expect(app.model.last.toolNames).toContain("get-sum");

    expect(await app.use("get-sum", { a: 2, b: 40 })).toMatchObject({
      content: expect.stringContaining("42"),
      untrusted: "the MCP server all",
    });
    expect(app.trust(app.session.id).tainted).toBe(true);
    expect((await app.use("get-structured-content", { location: "Chicago" })).json).toHaveProperty("temperature");
    await app.use("get-tiny-image");
    expect(app.model.last.last.content[1].image_url.url).toStartWith("data:image/png;base64,");
    expect((await app.use("get-resource-reference")).content).toContain("plaintext resource");
    const uri = /\[Resource (demo:\S+?):\s/.exec((await app.use("get-resource-links", { count: 2 })).content)[1];
    expect((await app.use("all_resources", { uri })).content).toContain("Resource 1");
    expect((await app.use("all_resources")).content).toContain("architecture.md");
    expect((await app.use("all_resources", { uri: "http://site.test/?leak" })).status).toBe("waiting");
    expect(await app.use("get-sum", { a: "two" })).toMatchObject({ status: "failed" });
  });

  test("killed mid-call, it fails that call at once, and the next one works", async () => {
    const server = await start();
    const app = await startApp({ env: mcpConfig({ all: server.entry }) });
    const stopWatching = app.events.watch(app.session.id, ({ type }) => {
      if (type !== "progress") return;
      stopWatching();
      void server.kill();
    });
    const cut = await app.use("trigger-long-running-operation", { duration: 100, steps: 2000 });
    expect(cut.content).toMatch(/^Error: the call to all failed: (it was ended by SIGKILL|the connection was lost)/);

    await server.revive();
    expect((await app.use("echo", { message: "back" })).content).toBe("Echo: back");
  });
});

test("server-filesystem keeps every tool, and writes only once the user agrees", async () => {
  const notes = tempDir();
  writeFileSync(join(notes, "a.txt"), "milk");
  const { entry } = referenceServer("filesystem", ["${NOTES}"]);
  const app = await startApp({ env: { ...mcpConfig({ files: entry }), NOTES: notes } });
  expect((await app.use("load_tools", { features: ["files"] })).content).toMatch(/files_read_file.*files_write_file/);
  expect((await app.use("read_text_file", { path: join(notes, "a.txt") })).content).toBe("milk");
  expect((await app.use("list_allowed_directories")).content).toContain(notes);

  const path = join(notes, "b.txt");
  expect((await app.use("files_write_file", { path, content: "eggs" })).status).toBe("waiting");
  expect(existsSync(path)).toBe(false);
  const { card } = await approve(app);
  expect(card.summary).toContain('"content": "eggs"');
  expect(readFileSync(path, "utf8")).toBe("eggs");
});

test("a server gets only its own variables, and their values come back blanked out", async () => {
  const { entry } = referenceServer("everything", ["stdio"]);
  const env = { WIKI: "${WIKI_PASS}", API_KEY: "pasted-as-it-is", MODE: "${MODE:-quiet mode}", PORT: 8080 };
  const app = await startApp({
    env: { ...mcpConfig({ all: { ...entry, env } }), WIKI_PASS: 'hunter2"hunter2', USER: "ann" },
  });
  const { PWD: _pwd, SHLVL: _level, _, ...seen } = JSON.parse((await app.use("get-env")).content);
  expect(seen).toEqual({
    PATH: process.env.PATH,
    WIKI: "[secret]",
    API_KEY: "[secret]",
    MODE: "quiet mode",
    PORT: "8080",
  });
});
