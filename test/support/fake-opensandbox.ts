// An OpenSandbox server on loopback, with its proxy and each sandbox's execd, in the old dialect or that of 1.2.
// Bash and Python are real. Bubblewrap stands in for the container engine.
import { writeInto } from "../../src/sandbox/scripts.ts";
import { defer } from "./cleanup.ts";
import { testBackend } from "./sandbox.ts";

export const SANDBOX_KEY = "opensandbox-key-0123456789";

const LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const CREATE_FIELDS =
  "image entrypoint timeout resourceLimits env metadata volumes extensions networkPolicy secureAccess".split(" ");
/** Marks what Python displays, which execd sends as a result and not as output. */
const DISPLAY = `import sys; sys.displayhook = lambda value: value is None or print("\\x1e" + repr(value))`;

const refuse = (status, code, message = code) => Response.json({ code, message }, { status });
const empty = (status = 200) => new Response(null, { status });

function creationFault(body) {
  if (Object.keys(body).some((field) => !CREATE_FIELDS.includes(field))) return "unknown field";
  if (!body.image?.uri || !body.entrypoint?.length || !body.resourceLimits || body.timeout < 60) return "missing field";
  return body.volumes?.some(({ name, pvc }) => !LABEL.test(name) || !LABEL.test(pvc.claimName)) && "bad volume";
}

/** Bare JSON objects between blank lines, which only look like server-sent events. */
function stream(id, produce) {
  const body = new ReadableStream({
    async start(controller) {
      const emit = (event) =>
        Promise.try(() => controller.enqueue(`${JSON.stringify({ ...event, timestamp: Date.now() })}\n\n`)).catch(
          () => {},
        );
      await emit({ type: "init", text: id });
      await emit({ type: "ping", text: "pong" });
      await produce(emit).catch(() => {});
      await Promise.try(() => controller.close()).catch(() => {});
    },
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

function execd({ sandbox }, dialect) {
  const running = new Map();
  const sessions = new Set();
  const contexts = new Set();
  const interruptible = (id) => running.set(id, new AbortController()).get(id).signal;

  /** `blank` is what an old execd sends for an empty line. */
  const shell = (id, script, env, blank) =>
    stream(id, async (emit) => {
      const send = (type, text) => {
        const pieces =
          dialect === "old"
            ? text
                .replace(/\n$/, "")
                .split("\n")
                .map((line) => line || blank)
            : [text];
        for (const piece of pieces) if (text && piece) emit({ type, text: piece });
      };
      const decoder = new TextDecoder();
      let partial = "";
      const onStdout = (chunk) => {
        partial += decoder.decode(chunk, { stream: true });
        const whole = partial.lastIndexOf("\n") + 1;
        send("stdout", partial.slice(0, whole));
        partial = partial.slice(whole);
      };
      const { exitCode, stderr = "" } = await sandbox
        .exec(["bash", "--norc", "-c", script], { env, onStdout, signal: interruptible(id) })
        .catch(() => ({ exitCode: -1 }));
      send("stdout", partial);
      send("stderr", stderr);
      const code = dialect === "old" ? {} : { exit_code: exitCode };
      const error = { ename: "CommandExecError", evalue: String(exitCode), traceback: [], ...code };
      emit(exitCode === 0 ? { type: "execution_complete", execution_time: 1, ...code } : { type: "error", error });
    });

  const python = (id, code) =>
    stream(id, async (emit) => {
      let output = "";
      const { exitCode } = await sandbox.evaluate(
        "python",
        code,
        (chunk) => void (output += Buffer.from(chunk)),
        interruptible(id),
      );
      if (exitCode !== 0) {
        const [ename, evalue = ""] = output.trim().split("\n").at(-1).split(": ");
        return emit({ type: "error", error: { ename, evalue, traceback: [`\x1b[31m${ename}\x1b[0m: ${evalue}`] } });
      }
      const [printed, shown] = output.split("\x1e");
      if (printed) emit({ type: "stdout", text: printed });
      emit({ type: "execution_complete", execution_time: 1 });
      if (shown) emit({ type: "result", results: { text: shown.trim() } });
    });

  const answer = async (request, path, query) => {
    const route = `${request.method} ${path}`;
    const body = request.headers.get("content-type")?.includes("json")
      ? JSON.parse((await request.text()) || "{}")
      : {};
    const id = crypto.randomUUID();
    const [, , named] = path.split("/");
    if (route === "POST /command") return shell(id, body.command, body.envs, "\n");
    if (route === "POST /session") {
      await writeInto(sandbox, `/tmp/session-${id}`, `cd ${body.cwd ?? "/"}`);
      sessions.add(id);
      return Response.json({ session_id: id });
    }
    if (route === `POST /session/${named}/run`) {
      if (!sessions.has(named)) return refuse(500, "RUNTIME_ERROR", "error running in session. context not found");
      // Each run is a new bash, to which only the folder and the exports carry over.
      const state = `/tmp/session-${named}`;
      const script = `exec > >(cat) 2>&1; source ${state}; eval "$RUN"; code=$?; unset RUN; { export -p; printf 'cd %q' "$PWD"; } >${state}; exit $code`;
      return shell(named, script, { RUN: body.command });
    }
    if (route === "DELETE /command" || route === "DELETE /code") {
      sessions.delete(query.get("id"));
      running.get(query.get("id"))?.abort();
      return running.has(query.get("id")) ? empty() : refuse(500, "RUNTIME_ERROR");
    }
    if (route === "POST /code/context") {
      await sandbox.evaluate("python", DISPLAY, () => {}, interruptible(id));
      contexts.add(id);
      return Response.json({ id, ...body });
    }
    if (route === "POST /code") {
      if (!body.context.language) return shell(id, body.code);
      return contexts.has(body.context.id)
        ? python(body.context.id, body.code)
        : refuse(500, "RUNTIME_ERROR", "context not found");
    }
    if (route === "POST /files/upload") {
      const form = await request.formData();
      if (!(form.get("metadata") instanceof File)) return refuse(400, "INVALID_FILE", "metadata file is missing");
      const { path: at, mode = 644 } = JSON.parse(await form.get("metadata").text());
      await sandbox.exec(["rm", "-f", at]);
      await writeInto(sandbox, at, await form.get("file").bytes());
      await sandbox.exec(["chmod", String(mode), at]);
      return empty();
    }
    if (route === "GET /files/download") {
      const [range, from = 0, to = 2 ** 30] = /(\d+)-(\d+)/.exec(request.headers.get("range")) ?? [];
      const part = await sandbox.readFile(query.get("path"), to - from + 1, Number(from)).catch(() => undefined);
      if (!part) return refuse(404, "FILE_NOT_FOUND");
      return range && from >= part.size ? empty(416) : new Response(part.bytes, { status: range ? 206 : 200 });
    }
    return refuse(404, "NOT_SUPPORTED");
  };
  return { answer, sessions };
}

export function fakeOpenSandbox({ dialect = "1.2" } = {}) {
  const engine = testBackend();
  const fake = {
    /** By id: `{ request, expiresAt, sessions }`. Deleting one is what expiry does. */
    sandboxes: new Map(),
    /** A function of an execd path that may give a Response to answer with. */
    before: undefined,
  };

  const create = async (request) => {
    const fault = creationFault(request);
    if (fault) return refuse(422, "VALIDATION", fault);
    const id = crypto.randomUUID();
    const volumes = [
      ...(request.volumes ?? []).map(({ pvc, mountPath }) => ({ name: pvc.claimName, at: mountPath })),
      // The rest of a container's disk can be written too.
      ...["opt", "skills"].map((folder) => ({ name: `${id}-${folder}`, at: `/${folder}` })),
    ];
    const container = await engine.start({ volumes });
    const expiresAt = new Date(Date.now() + request.timeout * 1000).toISOString();
    const view = {
      id,
      status: { state: "Running" },
      createdAt: new Date().toISOString(),
      entrypoint: request.entrypoint,
      expiresAt,
    };
    fake.sandboxes.set(id, { request, view, container, expiresAt, ...execd(container, dialect) });
    return Response.json(view, { status: 202 });
  };

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const { pathname, searchParams, host } = new URL(request.url);
      const [, id, rest = ""] = /^(?:\/v1)?\/sandboxes(?:\/([^/]+)(.*))?$/.exec(pathname) ?? [];
      const known = fake.sandboxes.get(id);
      const proxied = /^\/proxy\/44772(.*)/.exec(rest)?.[1];
      // As on a real server, the key does not guard the proxy.
      if (!proxied && request.headers.get("open-sandbox-api-key") !== SANDBOX_KEY)
        return refuse(401, "INVALID_API_KEY");
      if (request.method === "POST" && pathname.endsWith("/sandboxes")) return create(await request.json());
      if (!known) return refuse(404, "DOCKER::SANDBOX_NOT_FOUND");
      if (proxied === "/ping") return empty();
      if (proxied) {
        const token = fake.signedToken ?? known.request.env?.EXECD_ACCESS_TOKEN;
        if (fake.signedToken && request.headers.has("open-sandbox-api-key"))
          return refuse(500, "KEY_REACHED_A_SANDBOX");
        if (token && request.headers.get("x-execd-access-token") !== token)
          return Response.json({ error: "unauthorized" }, { status: 401 });
        return fake.before?.(proxied) ?? known.answer(request, proxied, searchParams);
      }
      if (rest.startsWith("/endpoints/")) {
        // With `execd.auth_signing_key_file`, a server makes execd's token itself and has no proxy to it.
        if (fake.signedToken && searchParams.has("use_server_proxy")) return refuse(400, "SANDBOX::INVALID_PARAMETER");
        const headers = fake.signedToken && { "X-EXECD-ACCESS-TOKEN": fake.signedToken };
        return Response.json({ endpoint: `${host}/sandboxes/${id}/proxy/${rest.slice(11)}`, headers });
      }
      if (rest === "/renew-expiration")
        return Response.json({ expiresAt: (known.expiresAt = (await request.json()).expiresAt) });
      if (request.method === "GET") return Response.json({ ...known.view, image: known.request.image });
      fake.sandboxes.delete(id);
      await known.container.sandbox.stop();
      return empty(204);
    },
  });
  defer(() => void server.stop(true));
  const env = { ATHENA_SANDBOX: "auto", OPEN_SANDBOX_URL: server.url.origin, OPEN_SANDBOX_API_KEY: SANDBOX_KEY };
  return Object.assign(fake, { url: server.url.origin, env });
}
