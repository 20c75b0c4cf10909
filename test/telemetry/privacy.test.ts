import { expect, test } from "bun:test";
import * as fc from "fast-check";
import * as v from "valibot";
import { configFrom } from "../../src/config.ts";
import { defineTool } from "../../src/engine/tools/tool.ts";
import { createLog } from "../../src/telemetry/log.ts";
import { parseHeaders } from "../../src/telemetry/otlp.ts";
import { openPipeline } from "../../src/telemetry/pipeline.ts";
import { scrubber } from "../../src/telemetry/scrub.ts";
import { parseTraceparent } from "../../src/telemetry/tracer.ts";
import { startApp } from "../support/app.ts";
import { tempDir } from "../support/cleanup.ts";
import { dailyLines, dailyText, fakeCollector } from "../support/collector.ts";
import { call, failure, MODEL_KEY } from "../support/fake-model.ts";

const CAPTURE = { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "SPAN_ONLY" };
const IMAGE = Buffer.from(Array.from({ length: 600 }, (_, index) => (index * 37) % 251));
const SEEDED = { seed: 10, numRuns: 200 };

const echo = defineTool({
  name: "echo",
  description: "Echo.",
  schema: v.object({ text: v.string(), crash: v.optional(v.boolean()) }),
  effect: "read",
  run({ text, crash }) {
    if (crash) throw new Error(text);
    return text;
  },
});

/** Everything that both sinks got. */
async function exported(env, converse) {
  const [collector, directory] = [fakeCollector(), tempDir()];
  const app = await startApp({
    tools: [echo],
    env: { ATHENA_TELEMETRY_DIR: directory, OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, ...env },
  });
  await converse(app);
  await app.close();
  const wire = Buffer.concat(collector.requests.map(({ bytes }) => bytes)).toString();
  expect(collector.spans().length).toBeGreaterThan(0);
  return { spans: dailyLines(directory, "traces"), text: dailyText(directory, "") + wire };
}

async function gossip({ model, say }) {
  model.script(
    call("echo", { text: "PRIVATE-argument" }),
    call("echo", { "PRIVATE-field": 1, text: 7 }),
    "PRIVATE-reply",
  );
  await say("PRIVATE-prompt");
  model.fallback = failure(400, "cannot take PRIVATE-quote");
  await expect(say("PRIVATE-quote")).rejects.toThrow("PRIVATE-quote");
}

test("by default nothing that was said is exported, even when an error quotes it", async () => {
  const { text, spans } = await exported({}, gossip);
  expect(text).not.toContain("PRIVATE");
  expect(text).not.toContain("personal assistant");
  expect(spans.filter(({ status }) => status === "error").length).toBeGreaterThanOrEqual(3);
});

test("on opt-in, content is exported in the conventions' shapes", async () => {
  const { spans } = await exported(CAPTURE, gossip);
  const on = (prefix, name, index = 0) => spans.filter((span) => span.name.startsWith(prefix))[index].attributes[name];
  expect(JSON.parse(on("invoke_agent", "gen_ai.input.messages"))).toEqual([
    { role: "user", parts: [{ type: "text", content: "PRIVATE-prompt" }] },
  ]);
  expect(JSON.parse(on("invoke_agent", "gen_ai.output.messages"))[0].parts[0].content).toBe("PRIVATE-reply");
  expect(on("chat", "gen_ai.system_instructions")).toContain("You are Athena");
  expect(JSON.parse(on("chat", "gen_ai.output.messages"))).toMatchObject([
    { finish_reason: "tool_call", parts: [{ type: "tool_call", name: "echo" }] },
  ]);
  expect(JSON.parse(on("chat", "gen_ai.input.messages", 1)).at(-1)).toMatchObject({
    role: "tool",
    parts: [{ type: "tool_call_response", response: "PRIVATE-argument" }],
  });
  expect(on("execute_tool", "gen_ai.tool.call.arguments")).toBe('{"text":"PRIVATE-argument"}');
  expect(on("execute_tool", "gen_ai.tool.call.result")).toBe("PRIVATE-argument");
  expect(spans.at(-1).status_message).toContain("PRIVATE-quote");
});

test("secrets and image data are never exported: not as content, not in an error, not cut in half", async () => {
  const oddKey = 'exa"key\\with/odd&letters';
  const env = { ...CAPTURE, EXA_API_KEY: oddKey, OTEL_EXPORTER_OTLP_HEADERS: "Authorization=Basic%20Y29sbGVjdG9yOnB3" };
  const base64 = IMAGE.toBase64();
  const { text, spans } = await exported(env, async ({ model, say }) => {
    const leaks = [
      MODEL_KEY,
      oddKey,
      encodeURIComponent(oddKey),
      "Y29sbGVjdG9yOnB3",
      base64,
      base64.replace(/.{76}/g, "$&\n"),
    ].join(" ");
    model.script(call("echo", { text: leaks }), call("echo", { text: leaks, crash: true }), call(MODEL_KEY), leaks);
    await say(leaks, { attachments: [{ name: "a.png", mime: "image/png", bytes: IMAGE }] });
    await say(`${MODEL_KEY} `.repeat(40_000));
    model.fallback = failure(402, `${MODEL_KEY} sent data:image/png;base64,${base64}`);
    await expect(say("Again.")).rejects.toThrow("credit");
  });
  for (const trace of [
    "sk-or-",
    "89abcdef",
    "odd&letters",
    "odd%26",
    "Y29sbGVj",
    base64.slice(4, 24),
    base64.slice(-20),
  ])
    expect(text).not.toContain(trace);
  expect(text).toContain("[800 characters of base64 omitted]");
  for (const { attributes } of spans)
    expect(() => JSON.parse(attributes["gen_ai.input.messages"] ?? "[]")).not.toThrow();
});

test("a user has one pseudonym in an installation, and another in the next", async () => {
  const pseudonyms = async () => {
    const { spans } = await exported({}, async ({ say, guest }) => {
      for (const speak of [say, say, guest("42").say]) await speak("Hi");
    });
    return spans.flatMap(({ attributes }) => attributes["enduser.pseudo.id"] ?? []);
  };
  const [here, there] = [await pseudonyms(), await pseudonyms()];
  expect(here[0]).toMatch(/^[\da-f]{32}$/);
  expect(here[1]).toBe(here[0]);
  expect(new Set([...here, ...there]).size).toBe(4);
});

test("a sink that takes nothing holds a bounded number of spans", async () => {
  const waiting = [];
  let received = 0;
  const spans = {
    export(batch, done) {
      received += batch.length;
      waiting.push(done);
    },
    shutdown: async () => {},
  };
  const { tracer, close } = openPipeline(configFrom({}), [{ name: "stuck", spans }], scrubber([]), createLog());
  for (let index = 0; index < 20_000; index++) tracer.start("span", {}).end();
  const closed = close();
  await Bun.sleep(0);
  for (const done of waiting) done({ code: 0 });
  await closed;
  expect(received).toBe(4096 + 512);
});

test("scrubbing leaves ordinary text alone and takes a password out of an address", () => {
  const scrub = scrubber([MODEL_KEY]);
  const ordinary = `Mail ann@example.com about https://example.com:8080/a@b and ${"f".repeat(128)}. `.repeat(9);
  expect(scrub(ordinary)).toBe(ordinary);
  expect(scrub("fetch https://ann:hunter2@example.com/v1 failed")).toBe(
    "fetch https://ann:[secret]@example.com/v1 failed",
  );
});

test("a traceparent is read if it is well formed, and otherwise ignored", async () => {
  const [trace, span] = ["a".repeat(32), "b".repeat(16)];
  for (const header of [`00-${trace}-${span}-00`, `01-${trace}-${span}-01-more`])
    expect(parseTraceparent(header)).toEqual({ traceId: trace, spanId: span });
  for (const header of [
    `ff-${trace}-${span}-01`,
    `00-${"0".repeat(32)}-${span}-01`,
    `00-${trace}-${"0".repeat(16)}-01`,
    `00-${trace}-${span}-01-more`,
    null,
  ])
    expect(parseTraceparent(header)).toBeUndefined();
  await fc.assert(
    fc.property(fc.string(), (text) => parseTraceparent(`00-${trace}${text}-${span}-01`) === undefined || text === ""),
    SEEDED,
  );
});

test("OTLP headers survive their encoding, and a broken list is refused without being quoted", async () => {
  const headers = fc.dictionary(fc.stringMatching(/^[a-z][a-z-]*$/), fc.stringMatching(/^[ -~]+$/), {
    noNullPrototype: true,
  });
  await fc.assert(
    fc.property(headers, (given) => {
      const list = Object.entries(given).map(([name, value]) => `${name} = ${encodeURIComponent(value)}`);
      expect(parseHeaders(list.join(", "))).toEqual(given);
    }),
    SEEDED,
  );
  expect(() => parseHeaders("a=b,Authorization: Basic abc")).toThrow(
    /^OTEL_EXPORTER_OTLP_HEADERS: header 2 must be written name=value, on one line$/,
  );
});

test("an address loses its whole password, even one with an @", () => {
  expect(scrubber([])("postgres://u:p@ss44word@host/db for a@b")).toBe("postgres://u:[secret]@host/db for a@b");
});
