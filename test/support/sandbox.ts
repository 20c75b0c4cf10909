// Real sandboxes for tests. Their proxy refuses every name but the test's own, without resolving it.
import { configFrom } from "../../src/config.ts";
import { chooseBackend } from "../../src/sandbox/backend.ts";
import { workspaceOf } from "../../src/sandbox/sandbox.ts";
import { defer, missing, tempDir } from "./cleanup.ts";

export const NO_BUBBLEWRAP = missing("bwrap", "socat", "python3", "curl");

/** Settings for an Athena with a computer, from which `site.test` is this machine's loopback. */
export const SANDBOX_ENV = {
  ATHENA_SANDBOX: "bubblewrap",
  ATHENA_SANDBOX_INTERNET: "off",
  ATHENA_SANDBOX_ALLOWED_HOSTS: "site.test=127.0.0.1",
};

/** A loopback server. `url` is its address from inside a sandbox, and `seen` lists the paths asked for. */
export function localSite(answer = () => new Response("hello from outside")) {
  const seen = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    fetch(request) {
      const url = new URL(request.url);
      seen.push(url.pathname + url.search);
      return answer(request, url);
    },
  });
  defer(() => void server.stop(true));
  return { url: `http://site.test:${server.port}`, port: server.port, seen };
}

export function testBackend(env = {}) {
  const home = env.ATHENA_HOME ?? tempDir();
  const backend = chooseBackend(configFrom({ ...SANDBOX_ENV, ...env, ATHENA_HOME: home }), () => "test");
  const start = async (spec = {}) => {
    const network = { allows: () => true, onConnect() {} };
    const sandbox = await backend.start({ volumes: [workspaceOf({ id: 1 })], network, ...spec });
    defer(() => sandbox.stop());
    const evaluate = async (language, code, signal = new AbortController().signal) => {
      const chunks = [];
      const result = await sandbox.evaluate(language, code, (chunk) => void chunks.push(chunk), signal);
      return { ...result, output: Buffer.concat(chunks).toString() };
    };
    return {
      sandbox,
      shell: (code, signal) => evaluate("bash", code, signal),
      python: (code, signal) => evaluate("python", code, signal),
      /** What a command prints, trimmed. */
      says: async (code) => (await evaluate("bash", code)).output.trim(),
      exists: (path) => sandbox.readFile(path, 1).then(Boolean, () => false),
    };
  };
  return { home, backend, start };
}
