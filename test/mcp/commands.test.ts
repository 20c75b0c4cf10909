import { expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { script } from "../ops/support.ts";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { fakeMcp, fakeTool, isRunning, mcpConfig, referenceServer } from "../support/fake-mcp.ts";
import { call } from "../support/fake-model.ts";
import { beginLogin, guardedServer } from "../support/fake-oauth.ts";
import { until } from "../support/wait.ts";

const PATH = "/usr/bin:/bin";

test("mcp list shows each server's state and tools, and no secret", async () => {
  const remote = fakeMcp([fakeTool("search"), fakeTool("post", { annotations: {} })]);
  const athena = installation({
    env: {
      KEY: "key-0123456789",
      ATHENA_LOG: "info",
      ...mcpConfig({
        files: referenceServer("filesystem", [tempDir()]).entry,
        wiki: { url: `${remote.entry.url}?key=in-the-address`, autoApprove: ["post"] },
        leaky: { command: "/bin/sh", args: ["-c", 'echo "bad key $K" >&2; exit 1'], env: { K: "${KEY}" } },
        old: { type: "websocket", url: remote.entry.url },
        unset: { command: "x", env: { A: "${NOT_SET}" } },
        off: { command: "x", disabled: true },
      }),
    },
  });
  const { code, stdout, stderr } = await athena.run(["mcp", "list"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/files \(\/bin\/sh\): connected, \d+ tools, for the owner/);
  expect(stdout).toMatch(/files_write_file +asks +\(its write_file\)/);
  expect(stdout).toMatch(/search +read-only.*\n +post +auto-approved/);
  expect(stdout).toContain("unavailable: it exited with status 1, after saying: bad key [secret]");
  expect(stdout).toContain("off: disabled");
  expect(stdout).toContain("old is left out: type: must be stdio, http, streamable-http or sse");
  expect(stdout).toContain("unset is left out: env.A needs the variable NOT_SET");
  expect(stderr).toContain("mcp server leaky: bad key [secret]");
  expect(stdout + stderr).not.toMatch(/key-0123456789|in-the-address/);
});

test("only a command that runs a turn connects", async () => {
  const remote = fakeMcp([fakeTool("search")]);
  const athena = installation({ env: mcpConfig({ wiki: remote.entry, bad: {} }) });
  for (const words of [["sessions"], ["usage"], ["skills"]]) expect((await athena.run(words)).code).toBe(0);
  expect(remote.requests).toEqual([]);
  athena.model.script(call("search", { q: "x" }), "found");
  const { stdout, stderr } = await athena.run(["default", "look"]);
  expect(stdout).toContain("found");
  expect(stderr).toContain("warning: mcp server bad is left out: it needs a command or a url");
  expect(remote.calls).toHaveLength(1);
});

test("serve listens while a server is still starting, and stopping it ends each whole process group", async () => {
  const children = join(tempDir(), "children");
  const stubborn = `trap '' TERM; sleep 600 & echo $! >> ${children}`;
  const [working, hanging] = [
    referenceServer("everything", ["stdio"], stubborn),
    referenceServer("everything", [], `${stubborn}; wait`),
  ];
  const athena = installation({ env: { PATH, ...mcpConfig({ all: working.entry, hangs: hanging.entry }) } });
  const server = await athena.serve();
  await until(() => server.stderr.includes("mcp server all is connected"));
  const pids = [...working.pids(), ...hanging.pids(), ...readFileSync(children, "utf8").trim().split("\n")];
  expect(pids.filter(isRunning)).toHaveLength(4);
  expect(await server.kill("SIGTERM")).toBe(0);
  await until(() => !pids.some(isRunning), "every process to end");
});

test("mcp login signs in, a running Athena picks that up, and tokens are refreshed and never shown", async () => {
  const { server, grants } = guardedServer();
  const athena = installation({ env: mcpConfig({ wiki: server.entry }) });
  const service = await athena.serve();
  await until(() => service.stderr.includes("run `athena mcp login wiki`"));

  const { login, back } = await beginLogin(athena);
  expect((await fetch(back.replace(/state=./, "state=~"))).status).toBe(400);
  expect((await fetch(back)).status).toBe(200);
  expect(await login.exited).toBe(0);
  const folder = join(athena.home, "mcp-logins");
  expect(readdirSync(folder).map((file) => statSync(join(folder, file)).mode & 0o777)).toEqual([0o600]);

  const session = await service.api.newSession();
  const whoami = async () => {
    athena.model.script(call("whoami"));
    await service.api.say(session, "who?");
    return athena.model.last.last.content;
  };
  expect(await whoami()).toContain("you hold [secret]");
  grants.access = "expired";
  expect(await whoami()).toContain("you hold [secret]");
  expect(grants.issued).toBe(2);
  await athena.run(["mcp", "logout", "wiki"]);
  expect(await whoami()).toContain("athena mcp login wiki");
});

test("on a machine with no browser, the address is pasted back", async () => {
  const athena = installation({ env: mcpConfig({ wiki: guardedServer().server.entry }) });
  const { login, back } = await beginLogin(athena);
  await login.child.stdin.write(`${back}\n`);
  await login.child.stdin.flush();
  expect(await login.exited).toBe(0);
  expect((await athena.run(["mcp"])).stdout).toContain("connected, 1 tool");
});

test("the SDK is loaded only once a server is needed", () => {
  const script = `
    const { configFrom } = await import("./src/config.ts");
    const app = await (await import("./src/main.ts")).wire(configFrom(process.env), "cli");
    await app.features.find(({ name }) => name === "mcp").check();
    console.log(Object.keys(require.cache).some((path) => path.includes("@modelcontextprotocol")));
    await app.close();`;
  const loadsSdk = (env) =>
    Bun.spawnSync([process.execPath, "-e", script], {
      cwd: join(import.meta.dir, "../.."),
      env: installation({ env }).environment(),
    }).stdout.toString();
  expect(loadsSdk({})).toBe("false\n");
  expect(loadsSdk(mcpConfig({ a: { command: "/bin/false" } }))).toBe("true\n");
});

test("a command and its folder may start with ~", async () => {
  const athena = installation({ env: mcpConfig({ own: { command: "~/server", cwd: "~" } }) });
  script(join(athena.home, "server"), 'echo "started in $PWD" >&2');
  expect((await athena.run(["mcp", "list"])).stdout).toContain(`started in ${athena.home}`);
});
