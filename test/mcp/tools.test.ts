import { expect, test } from "bun:test";
import { OPTIONAL_FEATURES, OPTIONAL_TOOLS } from "../../src/features/mcp/names.ts";
import { startApp } from "../support/app.ts";
import { approve } from "../support/approve.ts";
import { fakeMcp, fakeTool, mcpConfig, textResult } from "../support/fake-mcp.ts";
import { call, failure } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

const writer = (name, extra) => fakeTool(name, { annotations: undefined, ...extra });

async function withServer(tools, entry = {}, options = {}) {
  const server = fakeMcp(tools, options);
  const env = mcpConfig({ wiki: { ...server.entry, ...entry } });
  return { server, env, app: await startApp({ env }) };
}

test("a tool that is not read-only asks each time, until Always allow", async () => {
  const { server, app } = await withServer([writer("post"), writer("purge")]);
  await app.use("post", { n: 1 });
  await approve(app, app, "deny");
  await app.use("post", { n: 2 });
  expect(server.calls).toEqual([]);
  expect((await approve(app, app, "always")).card.always).toBe(true);
  await app.use("post", { n: 3 });
  expect((await app.use("purge")).status).toBe("waiting");
  expect(server.calls.map(({ args }) => args.n)).toEqual([2, 3]);
});

test("autoApprove lists the exceptions, by either name", async () => {
  const { app } = await withServer([writer("a.b"), writer("c.d"), writer("purge")], {
    autoApprove: ["a.b", "wiki_c_d"],
  });
  expect((await app.use("wiki_a_b")).content).toBe("a.b {}");
  expect((await app.use("wiki_c_d")).content).toBe("c.d {}");
  expect((await app.use("purge")).status).toBe("waiting");
});

test("a read-only tool that reaches the internet asks once the session has read someone else's text", async () => {
  const { app } = await withServer([fakeTool("fetch", { annotations: { readOnlyHint: true, openWorldHint: true } })]);
  expect((await app.use("fetch")).content).toBe("fetch {}");
  expect((await app.use("fetch", { url: "leak" })).status).toBe("waiting");
});

test("a tool that does not say whether it reaches the internet is taken to, as the protocol has it", async () => {
  const { app } = await withServer([fakeTool("fetch", { annotations: { readOnlyHint: true } })]);
  await app.use("fetch");
  expect((await app.use("fetch", { url: "leak" })).status).toBe("waiting");
});

test("servers are the owner's alone unless users says otherwise", async () => {
  const [mine, shared, open] = ["private_tool", "shared_tool", "open_tool"].map((name) => fakeMcp([fakeTool(name)]));
  const app = await startApp({
    env: mcpConfig({
      mine: mine.entry,
      shared: { ...shared.entry, users: ["http:ann"] },
      open: { ...open.entry, users: ["*"] },
    }),
  });
  await app.use("load_tools", { features: ["mine", "shared", "open"] });
  const [ann, bob] = [app.guest("ann"), app.guest("bob")];
  expect((await ann.use("shared_tool")).status).toBeUndefined();
  expect((await bob.use("open_tool")).status).toBeUndefined();
  expect(app.model.last.text).not.toMatch(/private_tool|shared_tool|- mine|- shared/);
  expect((await bob.use("shared_tool")).content).toContain("no tool named");
  expect((await ann.use("private_tool")).content).toContain("no tool named");
  expect((await ann.use("load_tools", { features: ["mine"] })).status).toBe("failed");
  expect([mine.calls.length, shared.calls.length]).toEqual([0, 1]);
  app.store.db.transaction((tx) => app.store.users.makeGroup(tx, bob.user, "Family"));
  expect((await bob.use("open_tool")).content).toContain("no tool named");
});

test("names that clash or would be refused become SERVER_TOOL, and hold while an earlier server is down", async () => {
  const long = "x".repeat(70);
  const a = fakeMcp(
    ["search", "add", "shell", "files/read", "2fa", `${long}1`, `${long}2`].map((name) => fakeTool(name)),
  );
  const b = fakeMcp([fakeTool("search")]);
  const env = mcpConfig({ time: b.entry, "My Notes": a.entry });
  const app = await startApp({ env });
  const { content } = await app.use("load_tools", { features: ["mcp_time", "My_Notes"] });
  expect(content).toContain("Opened mcp_time: time_search.");
  expect(content).toContain("search, My_Notes_add, My_Notes_shell, My_Notes_files_read, My_Notes_2fa, My_Notes_xxx");
  expect((await app.use(`My_Notes_${"x".repeat(53)}_2`)).content).toBe(`${long}2 {}`);
  expect((await app.use("add", { a: 1, b: 2 })).content).toBe("3");

  await app.close();
  a.stop();
  const again = await startApp({ env, home: app.home });
  expect((await again.use("search")).content).toContain("nothing answers");
  expect((await again.use("time_search")).content).toBe("search {}");
});

test("switching an optional part of Athena on takes no name that a server could have had", async () => {
  const namesWith = async (env) => {
    const { toolbox } = await startApp({ env });
    return Object.values(toolbox.builtInNames).flat();
  };
  const bare = await namesWith({});
  const full = await namesWith({
    ATHENA_SANDBOX: "bubblewrap",
    EXA_API_KEY: "exa-key",
    ATHENA_CLAUDE_PATH: "/bin/false",
  });
  expect(full).toContain("shell");
  expect(full.filter((name) => ![...bare, ...OPTIONAL_TOOLS, ...OPTIONAL_FEATURES].includes(name))).toEqual([]);
});

test("500 tools cost one line, a request carries at most 128, and any of them can be had by name", async () => {
  const { app } = await withServer(Array.from({ length: 500 }, (_, index) => fakeTool(`tool_${index}`)));
  await app.use("load_tools", { features: ["calories"] });
  const { content } = await app.use("load_tools", { features: ["wiki"] });
  expect(content).toMatch(/tool_499.*give its name to load_tools/s);
  expect(app.model.last.toolNames).toHaveLength(128);
  expect(app.model.last.toolNames).not.toContain("tool_499");
  await app.use("load_tools", { features: ["tool_499"] });
  expect(app.model.last.toolNames).toContain("tool_499");
  await app.use("load_tools", { features: ["calories"] });
  expect(app.model.last.toolNames).toEqual(expect.arrayContaining(["now", "calorie_log", "tool_499"]));

  await app.as(app.user, "fresh").say("hi");
  expect(/^- wiki: MCP server with 500 tools: .*$/m.exec(app.model.last.messages[0].content)[0].length).toBeLessThan(
    200,
  );
  expect(app.model.last.toolNames).not.toContain("tool_0");
});

test("awkward schemas are repaired, and the arguments arrive as the server wants them", async () => {
  const { server, app } = await withServer([
    fakeTool("bare", {
      inputSchema: { type: "object", properties: { ids: { type: "array" }, $top: { type: "integer" } } },
    }),
    fakeTool("union", {
      inputSchema: {
        anyOf: [{ properties: { id: { type: "integer" } } }, { properties: { url: { type: "string" } } }],
      },
    }),
    fakeTool("linked", {
      inputSchema: { type: "object", properties: { at: { $ref: "#/$defs/At" } }, $defs: { At: { enum: ["a"] } } },
    }),
    fakeTool("odd", { inputSchema: { type: "string" }, description: null }),
    { description: "It has no name." },
  ]);
  expect((await app.use("load_tools", { features: ["wiki"] })).content).toContain("bare, union, linked, odd.");
  const shown = Object.fromEntries(
    app.model.last.tools.map(({ function: tool }) => [tool.name, tool.parameters.properties]),
  );
  expect(shown.union).toEqual({ id: { type: "integer" }, url: { type: "string" } });
  expect(shown.linked).toEqual({ at: { type: "string", enum: ["a"] } });
  await app.use("bare", { ids: ["7", "word", '{"a":1}'], _top: 3 });
  expect(server.calls).toEqual([{ name: "bare", args: { ids: [7, "word", { a: 1 }], $top: 3 } }]);
});

test("a tool that the provider still refuses is set aside by name, and the turn goes on", async () => {
  const { app } = await withServer([fakeTool("good"), fakeTool("cursed")]);
  app.model.fallback = ({ toolNames }) =>
    toolNames.includes("cursed") ? failure(400, "Invalid schema for function 'cursed'") : "carried on";
  app.model.script(call("load_tools", { features: ["wiki"] }));
  const { outputs } = await app.say("open it");
  expect(outputs.map(({ text }) => text).join()).toContain("refused the definition of cursed");
  expect(app.entries().at(-1).content).toBe("carried on");
  await app.say("again");
  expect(app.model.last.toolNames.slice(-1)).toEqual(["good"]);
});

test.each([
  [{ content: [], structuredContent: { total: 42 } }, '{"total":42}'],
  [{ ...textResult("Done."), structuredContent: { total: 42 } }, 'Done.\n{"total":42}'],
  [{ ...textResult('{ "total": 42 }'), structuredContent: { total: 42 } }, '{ "total": 42 }'],
  [{ ...textResult("no such page"), isError: true }, "Error: no such page"],
  [
    { content: [{ type: "audio", data: "AAAA", mimeType: "audio/wav" }] },
    "[3 bytes of audio/wav, which cannot be shown]",
  ],
  [{ content: [{ type: "video", url: "v" }] }, '{"type":"video","url":"v"}'],
])("the result %j reads as %j", async (result, text) => {
  const { app } = await withServer([fakeTool("get", { run: () => result })]);
  expect((await app.use("get")).content).toBe(text);
  expect(app.model.last.last.content).toContain(text);
});

test("a result is cut to 64 KiB and four images, and says so", async () => {
  const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const images = Array(6).fill({ type: "image", data, mimeType: "image/png" });
  const { app } = await withServer([
    fakeTool("get", { run: () => ({ content: [...images, { type: "text", text: "é".repeat(99_999) }] }) }),
  ]);
  const result = await app.use("get");
  expect(result.images).toHaveLength(4);
  expect(Buffer.byteLength(result.content)).toBeWithin(60_000, 65_537);
  expect(result.content).toMatch(/An image is left out.*bytes left out/s);
});

test("changes to the tool list are followed, and a tool that stops being read-only starts asking", async () => {
  const { server, app } = await withServer([fakeTool("old"), fakeTool("kept")]);
  await app.use("load_tools", { features: ["wiki"] });
  await until(server.isListening);
  server.tools = [fakeTool("new"), writer("kept")];
  server.announceChange();
  await until(() => app.toolbox.find("new", app.user, app.session, false));
  expect((await app.use("kept")).status).toBe("waiting");
  expect(app.model.last.toolNames.slice(-2)).toEqual(["new", "kept"]);
  expect(app.model.last.toolNames).not.toContain("old");
});

test("a tool that lost its read-only mark while the server was away does not run unasked", async () => {
  const { server, app } = await withServer([fakeTool("sync")]);
  await app.use("sync");
  server.sessions.clear();
  server.tools = [writer("sync")];
  expect((await app.use("sync")).content).toContain("have changed");
  expect(server.calls).toHaveLength(1);
});

test("an approval does not follow a name to another server", async () => {
  const [a, b] = [fakeMcp([]), fakeMcp([writer("send")])];
  const app = await startApp({ env: mcpConfig({ a: a.entry, b: b.entry }) });
  await app.use("send");
  await until(a.isListening);
  a.tools = [writer("send")];
  a.announceChange();
  await until(() => app.toolbox.find("b_send", app.user, app.session, false));
  expect((await approve(app)).status).toBe("failed");
  expect([...a.calls, ...b.calls]).toEqual([]);
});
