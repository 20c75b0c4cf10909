import { expect, test } from "bun:test";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../../src/base/clock.ts";
import { dayOf } from "../../src/telemetry/file-names.ts";
import { BINARY, installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { dailyLines, dailyText, fakeCollector } from "../support/collector.ts";
import { call, failure, never } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

const CALLER = { trace: "0af7651916cd43dd8448eb211c80319c", span: "b7ad6b7169203331" };
const named = (spans, prefix) => spans.filter(({ name }) => name.startsWith(prefix));

test("a turn's spans and logs reach a collector as OTLP protobuf, inside the caller's trace", async () => {
  const collector = fakeCollector();
  const athena = installation({
    env: { ATHENA_ENV: "staging", ATHENA_VERSION: "1.2.3", ATHENA_LOG: "warn,athena=info" },
  });
  // In the settings file, which the exporters cannot read for themselves.
  writeFileSync(
    join(athena.home, ".env"),
    `OTEL_EXPORTER_OTLP_ENDPOINT=${collector.url}/api/default\nOTEL_EXPORTER_OTLP_HEADERS=Authorization=Basic%20dXNlcjpwdw==,stream-name=a\n`,
  );
  const server = await athena.serve();
  const id = await server.api.newSession();
  athena.model.script(
    { ...failure(503, "busy"), headers: { "retry-after": "0.01" } },
    { ...call("add", { a: 1, b: 2 }), cost: 0.25 },
    { text: "3", cost: 0.5 },
  );
  const { headers, body } = await server.api.say(id, "Add.", { traceparent: `00-${CALLER.trace}-${CALLER.span}-00` });
  await server.kill("SIGTERM");

  expect(new Set(collector.requests.map(({ path }) => path))).toEqual(
    new Set(["/api/default/v1/traces", "/api/default/v1/logs"]),
  );
  expect(collector.requests[0].headers.toJSON()).toMatchObject({
    authorization: "Basic dXNlcjpwdw==",
    "stream-name": "a",
    "content-type": "application/x-protobuf",
  });
  const spans = collector.spans().filter(({ traceId }) => traceId === CALLER.trace);
  const [request] = named(spans, "POST /sessions/{id}/messages");
  const [turn] = named(spans, "invoke_agent athena");
  const [tool] = named(spans, "execute_tool add");
  const [failed, calling, answering] = named(spans, "chat openai/");
  expect(spans).toHaveLength(6);
  expect(headers.get("x-trace-id")).toBe(CALLER.trace);
  expect(headers.get("traceparent")).toBe(`00-${CALLER.trace}-${request.spanId}-01`);
  expect([request, turn].map((span) => span.parentSpanId)).toEqual([CALLER.span, request.spanId]);
  for (const child of [failed, calling, tool, answering]) expect(child.parentSpanId).toBe(turn.spanId);
  expect([turn.kind, request.kind, calling.kind]).toEqual([1, 2, 3]);
  expect(turn.resource).toEqual({
    "service.name": "athena",
    "service.version": "1.2.3",
    "deployment.environment.name": "staging",
  });
  expect(turn.attributes).toMatchObject({
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.agent.name": "athena",
    "gen_ai.conversation.id": id,
    "gen_ai.usage.input_tokens": body.run.input_tokens,
    "gen_ai.usage.output_tokens": 20,
    "athena.run_id": body.run.run_id,
    "athena.transport": "http",
    "athena.cost_usd": 0.75,
  });
  expect(calling.attributes).toMatchObject({
    "gen_ai.provider.name": "openrouter",
    "gen_ai.response.finish_reasons": ["tool_calls"],
    "gen_ai.response.time_to_first_chunk": expect.any(Number),
    "athena.cost_usd": 0.25,
  });
  expect(tool.attributes).toMatchObject({ "gen_ai.tool.name": "add", "athena.status": "ok" });
  expect([failed.status.code, failed.attributes["error.type"]]).toEqual([2, "passing"]);
  expect(collector.logs().find((log) => log.body === "a model call failed")).toMatchObject({
    severityText: "INFO",
    traceId: CALLER.trace,
    spanId: failed.spanId,
    attributes: { fault: "passing" },
  });
});

test("the daily files have the documented fields, and old ones go while other files stay", async () => {
  const directory = tempDir();
  const file = (signal, daysAgo) => `${signal}-cli-${dayOf(Date.now() - daysAgo * DAY)}.jsonl`;
  for (const name of [file("traces", 1), file("traces", 2), file("logs", 9), "notes-20200101.jsonl"])
    writeFileSync(join(directory, name), "");
  const athena = installation({
    env: { ATHENA_TELEMETRY_DIR: directory, ATHENA_TELEMETRY_RETENTION_DAYS: "2", ATHENA_LOG: "off" },
  });
  athena.model.script(failure(402, "Insufficient credits"));
  await athena.run(["default", "Hello"]);

  expect(readdirSync(directory).sort()).toEqual([
    file("logs", 0),
    "notes-20200101.jsonl",
    file("traces", 1),
    file("traces", 0),
  ]);
  expect(statSync(join(directory, file("traces", 0))).mode & 0o037).toBe(0);
  expect(dailyText(directory, "traces")).toMatch(/^\{"start_unix_nano":\d{19},"end_unix_nano":\d{19},/);
  const [turn] = named(dailyLines(directory, "traces"), "invoke_agent");
  expect(turn).toMatchObject({
    trace_id: expect.stringMatching(/^[\da-f]{32}$/),
    parent_span_id: null,
    kind: "internal",
    duration_ms: expect.any(Number),
    status: "error",
    status_message: "the turn failed: model",
    attributes: { "error.type": "model", "athena.transport": "cli" },
    events: [],
    scope: "athena",
    resource: { "service.name": "athena" },
  });
  // Export takes info and up, whatever stderr shows.
  expect(dailyLines(directory, "logs").find(({ body }) => body === "a turn failed")).toMatchObject({
    severity: "INFO",
    severity_number: 9,
    trace_id: turn.trace_id,
    span_id: turn.span_id,
  });
});

test("a run that resumes after kill -9 stays in its trace", async () => {
  const directory = tempDir();
  const athena = installation({ env: { ATHENA_TELEMETRY_DIR: directory } });
  athena.model.script(call("add", { a: 1, b: 2 }), never, "3");
  const first = athena.spawn(["default", "Add."]);
  await until(() => dailyText(directory, "traces").includes("execute_tool add"));
  await first.kill();
  const second = await athena.serve();
  await until(() => athena.query("SELECT 1 FROM runs WHERE status = 'ok'").length);
  await second.kill("SIGTERM");

  const spans = dailyLines(directory, "traces");
  expect(spans.map(({ name }) => name.split(" ")[0]).sort()).toEqual(["chat", "chat", "execute_tool", "invoke_agent"]);
  expect(new Set(spans.map(({ trace_id }) => trace_id)).size).toBe(1);
  expect(named(spans, "invoke_agent")[0].attributes).toMatchObject({
    "athena.resumed": true,
    "gen_ai.usage.output_tokens": 20,
  });
});

test("a collector that hangs costs neither the turn, the exit nor the files", async () => {
  const [collector, directory] = [fakeCollector({ answer: never }), tempDir()];
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_TIMEOUT: "3600000",
    ATHENA_TELEMETRY_DIR: directory,
  };
  expect(await installation({ env }).run(["default", "Hello"])).toEqual({
    code: 0,
    stdout: "ok\n",
    stderr: expect.stringContaining("the last telemetry was not exported in time"),
  });
  expect(dailyLines(directory, "traces")).toHaveLength(2);
});

test("a sink that fails is named on stderr, and the turn goes on", async () => {
  const collector = fakeCollector({ answer: () => new Response(null, { status: 401 }) });
  const blocked = join(tempDir(), "file");
  writeFileSync(blocked, "");
  const env = { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/own/traces`, ATHENA_TELEMETRY_DIR: blocked };
  const { code, stderr } = await installation({ env }).run(["default", "Hello"]);
  expect(code).toBe(0);
  expect(stderr).toContain("cannot export spans to the collector: Unauthorized");
  expect(stderr).toContain(`cannot export spans to ${blocked}`);
  expect(collector.requests.map(({ path }) => path)).toEqual(["/own/traces"]);
});

test("with no sink, none of OpenTelemetry is loaded", async () => {
  const loaded = async (variables) => {
    const script = `
      const { configFrom } = await import("./src/config.ts");
      const { wire } = await import("./src/main.ts");
      await (await wire(configFrom(${JSON.stringify({ ATHENA_HOME: tempDir(), ...variables })}), "serve")).close();
      console.log(Object.keys(require.cache).some((path) => path.includes("@opentelemetry")));
      process.exit();`;
    return Bun.$`${process.execPath} -e ${script}`.cwd(join(import.meta.dir, "../..")).text();
  };
  expect(await Promise.all([loaded({}), loaded({ ATHENA_TELEMETRY_DIR: tempDir() })])).toEqual(["false\n", "true\n"]);
});

test.each([
  [{}, true],
  [{ RUST_LOG: "warn" }, false],
  [{ RUST_LOG: "warn,athena=debug" }, true],
  [{ RUST_LOG: "hyper=trace, ERROR" }, false],
  [{ RUST_LOG: "trace", ATHENA_LOG: "off" }, false],
])("with %j, a service shows its info lines: %p", async (env, shown) => {
  const athena = installation({ env });
  const server = athena.spawn(["serve"]);
  await until(() => readdirSync(athena.home).includes("run") && athena.query("SELECT 1 FROM processes").length);
  await server.kill("SIGTERM");
  await server.exited;
  expect(/^\d{4}-\S+Z INFO listening on/m.test(server.stderr)).toBe(shown);
});

test("the last log line reaches stderr when that is a file", async () => {
  const path = join(tempDir(), "stderr");
  const athena = installation({ env: { ATHENA_LOG: "info" } });
  athena.model.script(failure(402, "Insufficient credits"));
  await Bun.spawn([BINARY, "default", "Hello"], {
    env: athena.environment(),
    cwd: athena.home,
    stdout: "ignore",
    stderr: Bun.file(path),
  }).exited;
  expect(await Bun.file(path).text()).toMatch(/a model call failed.*a turn failed.*error: Out of credit/s);
});
