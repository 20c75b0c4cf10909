// bun scripts/check-opensandbox/index.ts PYTHON
// Holds Athena's requests and the tests' fake server to OpenSandbox's own packages, which that Python must have:
// pip install opensandbox opensandbox-server
import { withCleanup } from "../../test/support/cleanup.ts";
import { fakeOpenSandbox, SANDBOX_KEY } from "../../test/support/fake-opensandbox.ts";
import { testBackend } from "../../test/support/sandbox.ts";

const python = process.argv[2];
if (!python) throw new Error("name a Python that has the opensandbox and opensandbox-server packages");

for (const dialect of ["old", "1.2"]) {
  const exitCode = await withCleanup(async () => {
    const server = fakeOpenSandbox({ dialect });
    await (await testBackend(server.env).start()).sandbox.keepAlive();
    const [[id, { request, expiresAt }]] = server.sandboxes;
    console.log(`${dialect} streams`);
    return Bun.spawn([python, `${import.meta.dir}/check.py`], {
      env: { OPENSANDBOX_DISABLE_METRICS: "1" },
      stdin: Buffer.from(JSON.stringify({ url: server.url, key: SANDBOX_KEY, id, request, expiresAt })),
      stdout: "inherit",
    }).exited;
  });
  if (exitCode !== 0) process.exit(exitCode);
}
