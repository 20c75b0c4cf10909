import { test as anyTest, expect } from "bun:test";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { eventsOf } from "../../src/sandbox/opensandbox/events.ts";
import { ORIGIN, startApp } from "../support/app.ts";
import { tempDir } from "../support/cleanup.ts";
import { fakeOpenSandbox, SANDBOX_KEY } from "../support/fake-opensandbox.ts";
import { NO_BUBBLEWRAP, testBackend } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";

const test = anyTest.skipIf(NO_BUBBLEWRAP);

anyTest("events are read however the stream is cut, with or without a prefix or a last line ending", () => {
  const texts = fc.array(fc.string({ unit: "grapheme" }), { minLength: 1 });
  const property = fc.asyncProperty(
    texts,
    fc.constantFrom("", "data: "),
    fc.integer({ min: 1, max: 20 }),
    async (sent, prefix, size) => {
      const bytes = Buffer.from(sent.map((text) => prefix + JSON.stringify({ type: "stdout", text })).join("\n\n"));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
        bytes.subarray(index * size, (index + 1) * size),
      );
      expect((await Array.fromAsync(eventsOf(ReadableStream.from(chunks)))).map(({ text }) => text)).toEqual(sent);
    },
  );
  return fc.assert(property, { seed: 6, numRuns: 50 });
});

test("each sandbox has a token of its own, and none of Athena's secrets", async () => {
  const server = fakeOpenSandbox();
  const { start } = testBackend(server.env);
  await Promise.all([start(), start()]);
  const [[id, first], [, second]] = server.sandboxes;
  expect(first.request.env.EXECD_ACCESS_TOKEN).not.toBe(second.request.env.EXECD_ACCESS_TOKEN);
  expect(JSON.stringify(first.request)).not.toContain(SANDBOX_KEY);
  expect((await fetch(`${server.url}/sandboxes/${id}/proxy/44772/session`, { method: "POST" })).status).toBe(401);
});

test("a wrong key, a failed run and a broken stream are each named", async () => {
  const server = fakeOpenSandbox();
  await expect(testBackend({ ...server.env, OPEN_SANDBOX_API_KEY: "wrong" }).start()).rejects.toThrow("HTTP 401");
  const { shell } = await testBackend(server.env).start();
  const endings = {
    '{"code":"RUNTIME_ERROR","message":"timeout after 5s"}': "timeout after 5s",
    '{"type":"error","error":{"ename":"RuntimeError","evalue":"timeout after 6s"}}\n\n': "timeout after 6s",
    "": "the outcome is unknown",
  };
  for (const [ending, message] of Object.entries(endings)) {
    server.before = (path) =>
      path.endsWith("/run") ? new Response(`{"type":"init","text":"x"}\n\n${ending}`) : undefined;
    await expect(shell("true")).rejects.toThrow(message);
  }
});

test("copies of host files follow their changes", async () => {
  const folder = tempDir();
  writeFileSync(join(folder, "old"), "1");
  const { sandbox, says } = await testBackend(fakeOpenSandbox().env).start({
    shown: [{ host: folder, at: "/skills" }],
  });
  rmSync(join(folder, "old"));
  writeFileSync(join(folder, "new"), "2");
  await sandbox.keepAlive();
  expect(await says("ls /skills")).toBe("new");
});

test("since its network cannot be closed, a session asks once before its second command", async () => {
  const athena = await startApp({ env: fakeOpenSandbox().env });
  expect(await athena.use("shell", { command: "echo one" })).toMatchObject({
    content: "one",
    untrusted: "the sandbox",
  });
  const asked = await athena.use("shell", { command: "echo two" });
  expect(asked.status).toBe("waiting");
  await athena.turns.follow(
    athena.cards.answer(athena.user, { id: asked.outputs[0].id, decision: "approve" }, ORIGIN).follow,
  );
  expect((await athena.use("shell", { command: "echo three" })).content).toBe("three");
});

test("a sandbox outlives a restart, is renewed by use, and is replaced with a word once it expires", async () => {
  const server = fakeOpenSandbox();
  const env = { ...server.env, ATHENA_TAINT: "off" };
  const first = await startApp({ env });
  await first.use("shell", { command: "echo kept > note; cd /tmp" });
  await first.close();
  const [sandbox] = server.sandboxes.values();
  const { expiresAt } = sandbox;
  const second = await startApp({ env, home: first.home });
  expect((await second.use("shell", { command: "pwd" })).content).toBe("/tmp");
  expect(sandbox.expiresAt > expiresAt).toBe(true);
  sandbox.sessions.clear();
  expect((await second.use("shell", { command: "pwd" })).content).toContain("its state is lost");
  server.sandboxes.clear();
  expect((await second.use("shell", { command: "cat note" })).content).toMatch(/^kept\n.*because it had expired/);
  second.deletion.session(second.user, second.session.id);
  await until(() => server.sandboxes.size === 0);
});

test("a server that signs execd's tokens is reached without its proxy, and its key stays behind", async () => {
  const server = Object.assign(fakeOpenSandbox(), { signedToken: "made-by-the-server" });
  const { shell } = await testBackend(server.env).start();
  expect(await shell("echo reached")).toMatchObject({ exitCode: 0, output: "reached\n" });
});
