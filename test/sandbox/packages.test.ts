// The host's own pip and npm, against an index on loopback.

import { expect, test } from "bun:test";
import { installation } from "../support/binary.ts";
import { call } from "../support/fake-model.ts";
import { lacks, pythonIndex } from "../support/packages.ts";
import { localSite, SANDBOX_ENV, testBackend } from "../support/sandbox.ts";

async function nodeIndex() {
  const manifest = { name: "greeter", version: "1.0.0", bin: { greet: "cli.js" } };
  const files = {
    "package/package.json": JSON.stringify(manifest),
    "package/index.js": "module.exports = 'hello'",
    "package/cli.js": "#!/usr/bin/env node\nconsole.log(require('./index.js'))",
  };
  const tarball = await new Bun.Archive(files, { compress: "gzip" }).bytes();
  const { url } = localSite((_, { pathname }) => {
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `${url}/greeter.tgz` } } };
    if (pathname.endsWith(".tgz")) return new Response(tarball);
    return Response.json({ name: "greeter", "dist-tags": { latest: "1.0.0" }, versions });
  });
  return `--registry ${url} --no-audit`;
}

test.skipIf(lacks("pip"))("what pip installs is seen by a running Python, the shell and the next sandbox", async () => {
  const { start } = testBackend();
  const first = await start();
  expect((await first.python("import greeter")).output).toContain("ModuleNotFoundError");
  expect(await first.says(`pip install ${pythonIndex()} greeter`)).toContain("Successfully installed greeter-1.0");
  expect((await first.python("import greeter; greeter.word")).output).toBe("'hello'\n");
  await first.sandbox.stop();

  const next = await start();
  expect(await next.says("greet; python3 -c 'import greeter; greeter.main()'")).toBe("hello\nhello");
  expect((await next.python("import greeter; greeter.word")).output).toBe("'hello'\n");
});

test.skipIf(lacks("pip"))(
  "in a tainted chat pip takes one card, and after Always allow and a restart none",
  async () => {
    const hosts = ["index.test", "files.test"];
    const ATHENA_SANDBOX_ALLOWED_HOSTS = hosts.map((host) => `${host}=127.0.0.1`).join();
    const athena = installation({ env: { ...SANDBOX_ENV, ATHENA_SANDBOX_ALLOWED_HOSTS } });
    const command = `pip install --force-reinstall --no-cache-dir ${pythonIndex(...hosts)} greeter`;
    const install = async ({ api }) => {
      const id = await api.newSession();
      athena.query("UPDATE sessions SET tainted = 1");
      athena.model.script(call("shell", { command, sites: hosts }));
      return (await api.say(id, "Install greeter.")).body.approvals ?? [];
    };
    const first = await athena.serve();
    const cards = await install(first);
    expect(cards).toMatchObject([{ summary: expect.stringContaining(`Sites: ${hosts.join(", ")}\n`) }]);
    await first.api.post(`/approvals/${cards[0].id}`, { approve: true, always: true });
    expect(athena.model.last.text).toContain("Successfully installed greeter-1.0");
    await first.kill("SIGTERM");

    expect(await install(await athena.serve())).toEqual([]);
    expect(athena.model.last.text).toContain("Successfully uninstalled greeter-1.0");
  },
);

test.skipIf(lacks("npm"))("what npm installs, with -g or without, is seen by both and lasts", async () => {
  const [{ start }, index] = [testBackend(), await nodeIndex()];
  const first = await start();
  const installed = await first.says(`npm install -g ${index} greeter && npm install ${index} greeter`);
  expect(installed.match(/added 1 package/g)).toHaveLength(2);
  await first.sandbox.stop();

  const next = await start();
  expect(await next.says(`ls node_modules; cd /tmp; greet; node -p 'require("greeter")'`)).toBe(
    "greeter\nhello\nhello",
  );
  expect((await next.python("import subprocess; subprocess.check_output('greet')")).output).toBe("b'hello\\n'\n");
});
