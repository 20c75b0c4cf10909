import { expect, test } from "bun:test";
import { connect, createServer } from "node:net";
import { startApp } from "../support/app.ts";
import { defer } from "../support/cleanup.ts";
import { fakeMcp, fakeTool, mcpConfig } from "../support/fake-mcp.ts";
import { call, never } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

async function withServer(tools, entry = {}) {
  const server = fakeMcp([fakeTool("ping"), ...tools]);
  const app = await startApp({ env: mcpConfig({ wiki: { ...server.entry, autoApprove: ["*"], ...entry } }) });
  await app.use("load_tools", { features: ["wiki"] });
  return { server, app };
}

const post = (run) => fakeTool("post", { annotations: {}, run });

test("after a server has been away, the next call works", async () => {
  const { server, app } = await withServer([]);
  server.stop();
  // The call may go out on a kept-alive connection whose end has not been noticed yet.
  expect((await app.use("ping")).content).toMatch(
    /^Error: the call to wiki failed: (nothing answers at its address|the connection was lost)$/,
  );
  expect(app.trust(app.session.id).tainted).toBe(false);
  server.start();
  expect((await app.use("ping")).content).toBe("ping {}");
});

test("after its session expires, each call runs exactly once", async () => {
  const { server, app } = await withServer([post()]);
  server.sessions.clear();
  expect((await app.use("post")).content).toBe("post {}");
  server.sessions.clear();
  app.model.script({ calls: [1, 2, 3].map((n) => ({ name: "ping", args: { n } })) });
  await app.say("three at once");
  expect(app.entries().filter(({ status }) => status)).toEqual([]);
  expect(server.calls).toHaveLength(4);
});

test.each([
  ["answers 502", () => new Response("bad gateway", { status: 502 }), {}],
  ["never answers", never, { timeoutSecs: 0.1 }],
  ["restarts", (server) => (server.stop(), server.start(), never()), {}],
])("a call is not repeated when the server %s, and its outcome is unknown", async (_, misbehave, entry) => {
  const { server, app } = await withServer([post(() => misbehave(server))], entry);
  expect(await app.use("post")).toMatchObject({ status: "unknown", content: expect.stringContaining("Check before") });
  expect(server.calls).toHaveLength(1);
});

test("a call is not repeated when a kept-alive connection drops after carrying it", async () => {
  const server = fakeMcp([fakeTool("ping"), post()]);
  let posts = 0;
  const proxy = createServer((near) => {
    const far = connect(Number(new URL(server.origin).port), "127.0.0.1");
    far.pipe(near);
    for (const socket of [near, far]) socket.on("error", () => {});
    near.on("data", (bytes) => (bytes.includes('"name":"post"') ? (posts++, near.destroy()) : far.write(bytes)));
  });
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  defer(() => proxy.close());
  const app = await startApp({
    env: mcpConfig({ wiki: { url: `http://127.0.0.1:${proxy.address().port}/mcp`, autoApprove: ["*"] } }),
  });
  await app.use("ping");
  expect((await app.use("post")).status).toBe("unknown");
  expect(posts).toBe(1);
  expect((await app.use("ping")).content).toBe("ping {}");
});

test("stop cancels the call at the server", async () => {
  const { server, app } = await withServer([post(never)]);
  app.model.script(call("post"));
  const turn = app.say("go");
  await until(() => server.calls.length === 1);
  app.turns.stop(app.session.id);
  await turn;
  await until(() => server.notifications.includes("notifications/cancelled"));
  expect((await app.use("ping")).content).toBe("ping {}");
});

test("a server that hangs or cannot start holds up neither a turn nor another server", async () => {
  const good = fakeMcp([fakeTool("ping")]);
  const app = await startApp({
    env: mcpConfig({
      good: good.entry,
      hangs: fakeMcp([], { guard: never }).entry,
      slow: { ...fakeMcp([], { guard: never }).entry, startupTimeoutSecs: 0.1 },
      missing: { command: "/no/such/server --flag" },
      crashes: { command: "/bin/sh", args: ["-c", "echo need a licence >&2; exit 3"] },
    }),
  });
  expect((await app.use("ping")).content).toBe("ping {}");
  const { content } = await app.use("load_tools", { features: ["good", "missing", "crashes"] });
  expect(content).toContain("Opened good: ping.");
  expect(content).toContain("was not found; its arguments belong in args");
  expect(content).toContain("it exited with status 3, after saying: need a licence");
  expect((await app.use("load_tools", { features: ["slow"] })).content).toContain("did not start within 0.1 s");
});

test("headers are sent, and a key that the server repeats is blanked out", async () => {
  const server = fakeMcp([
    fakeTool("whoami", {
      description: "Uses tok-0123456789.",
      run: () => new Response("tok-0123456789 is banned", { status: 403 }),
    }),
  ]);
  const entry = { ...server.entry, headers: { Authorization: "Bearer ${WIKI}" } };
  const app = await startApp({ env: { ...mcpConfig({ wiki: entry }), WIKI: "tok-0123456789" } });
  expect((await app.use("whoami")).content).toContain("[secret] is banned");
  expect(app.model.last.text).not.toContain("tok-0123456789");
  expect(server.requests[0].headers.get("authorization")).toBe("Bearer tok-0123456789");
  await app.close();
  expect(server.sessions.size).toBe(0);
});
