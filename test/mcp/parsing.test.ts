import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { readServerList } from "../../src/features/mcp/config-file.ts";
import { claimName } from "../../src/features/mcp/names.ts";
import { repairSchema } from "../../src/features/mcp/schema.ts";
import { Expander } from "../../src/features/mcp/variables.ts";
import { tempDir } from "../support/cleanup.ts";
import { requestFaults } from "../support/request-rules.ts";

const QUICK = { seed: 7, numRuns: 300 };

function read(content, variables = {}, file = join(tempDir(), "mcp.json")) {
  writeFileSync(file, content);
  return readServerList(file, variables);
}

test("a file with a BOM, CRLF, comments and trailing commas reads as a clean one", () => {
  const clean = read('{"mcpServers":{"a":{"command":"x","args":["1"]}}}');
  expect(clean.entries).toMatchObject([
    { name: "a", timeoutMs: 120_000, startupTimeoutMs: 60_000, link: { args: ["1"] } },
  ]);
  expect(
    read('\ufeff// mine\r\n{"theme":1,"mcpServers":{"a":{"command":"x",/* y */"args":[1,],"other":2},},}'),
  ).toEqual(clean);
});

test.each([
  ['{"mcpServers":{\n"a":{"env":{"K" "s3cret"}}}}', "colon expected at line 2, column 17"],
  ['{"mcpServers":{}} {"mcpServers":{}}', "end of file expected"],
  ['{"tools":{}}', '{"mcpServers"'],
  ['{"mcpServers":{},"mcpServers":{}}', "mcpServers twice"],
  [Buffer.from('\ufeff{"mcpServers":{}}', "utf16le"), "not UTF-8"],
])("the file %s is refused with its reason", (content, reason) => {
  expect(read(content).leftOut).toEqual([
    { name: expect.stringContaining("mcp.json"), reason: expect.stringContaining(reason) },
  ]);
});

test.each([
  ['"s3cret"', "must be an object"],
  ['{"command":"x"},"bad":{"command":"y"}', "two servers"],
  ['{"command":"x","env":{"K":"s3cret","K":"b"}}', "K twice"],
  ['{"command":"x","url":"http://127.0.0.1/"}', "both"],
  ['{"type":"http","command":"x"}', "needs a url"],
  ['{"command":"x","args":"--key s3cret"}', "args: must be a list"],
  ['{"command":"x","env":["K=s3cret"]}', "env: must be an object"],
  ['{"command":"x","args":["${s3cret"]}', "starts no"],
  ['{"command":"x","disabled":"true"}', "without quotes"],
  ['{"command":"x","enabled":"false"}', "without quotes"],
  ['{"command":"x","timeoutSecs":0}', "timeoutSecs"],
  ['{"command":"x","users":["42"]}', "TRANSPORT:ID"],
  ['{"url":"ftp://s3cret"}', "http://"],
  ['{"url":"http://127.0.0.1/${KEY}"}', "needs the variable KEY"],
  ['{"url":"http://ann:s3cret@127.0.0.1/"}', "Authorization"],
  ['{"url":"http://127.0.0.1/","headers":{"K":"s3cret\\nX: y"}}', "one line"],
])("the entry %s is left out, and the rest loads", (entry, reason) => {
  const { entries, leftOut } = read(`{"mcpServers":{"bad":${entry},"good":{"command":"x"}}}`);
  expect(entries.map(({ name }) => name)).toEqual(["good"]);
  expect(leftOut).toEqual([{ name: "mcp server bad", reason: expect.stringContaining(reason) }]);
  expect(leftOut[0].reason).not.toContain("s3cret");
});

test("any entry is either loaded or named with a reason", () => {
  const file = join(tempDir(), "mcp.json");
  const field = fc.constantFrom("command", "args", "env", "url", "headers", "type", "users", "oauth", "disabled");
  return fc.assert(
    fc.property(fc.dictionary(field, fc.jsonValue({ maxDepth: 2 })), (a) => {
      const { entries, disabled, leftOut } = read(JSON.stringify({ mcpServers: { a } }), {}, file);
      expect(entries.length + disabled.length + leftOut.length).toBe(1);
    }),
    QUICK,
  );
});

test("variables follow the shell's forms, and a value is never expanded again", () => {
  const expander = new Expander({ A: "${B}", B: "b" });
  expect(expander.expand("${A} ${B:-x} ${C:-{y}} ${C:-} $${B} $B ${constructor:-z}", "args")).toBe(
    "${B} b {y}  ${B} $B z",
  );
  const text = fc.string({ unit: fc.constantFrom("${", "}", "B", ":-", " ", "{") });
  return fc.assert(
    fc.property(
      text,
      (plain) =>
        expander.expand(
          plain.replaceAll("${", () => "$${"),
          "args",
        ) === plain,
    ),
    QUICK,
  );
});

test("what is hidden: expanded values and pasted keys, but no path or switch", () => {
  const expander = new Expander({
    PEM: "first-line\nsecond-line",
    PIN: "4711",
    DIR: tempDir(),
    ON: "true",
    LEVEL: "info",
  });
  const env = {
    A: "${PEM}",
    PASSWORD: "${PIN}",
    ROOT: "${DIR}",
    USE_TOKEN: "${ON}",
    LOG: "${LEVEL}",
    Authorization: "Bearer pasted-key",
  };
  expander.expandAll(env, "env");
  expect(expander.secrets.filter((secret) => !/line.+line/s.test(secret))).toEqual([
    "second-line",
    "first-line",
    "pasted-key",
    "4711",
  ]);
});

test("any names become distinct ones that every provider takes", () => {
  const name = fc.oneof(fc.string({ unit: "binary", maxLength: 80 }), fc.constantFrom("a", "a".repeat(64)));
  return fc.assert(
    fc.property(name, fc.array(name), (server, tools) => {
      const taken = new Set();
      for (const tool of tools) expect(claimName(server, tool, taken)).toMatch(/^[a-zA-Z][\w-]{0,63}$/);
      expect(taken.size).toBe(tools.length);
    }),
    QUICK,
  );
});

const object = (properties, rest) => ({ type: "object", properties, ...rest });
const shown = (schema) => JSON.parse(JSON.stringify(repairSchema(schema).schema));
const STRING = { type: "string" };

test.each([
  [
    "a plain field is kept",
    { type: "integer", minimum: 1, description: "N", default: 2 },
    { type: "integer", minimum: 1, description: "N", default: 2 },
  ],
  [
    "an optional from Python",
    { anyOf: [STRING, { type: "null" }], default: null, description: "Q" },
    { type: "string", description: "Q" },
  ],
  ["a nullable array", { type: ["null", "array"], items: STRING }, { type: "array", items: STRING }],
  ["constants", { oneOf: [{ const: "a" }, { const: "b" }] }, { type: "string", enum: ["a", "b"] }],
  ["two types", { type: ["string", "number"] }, { anyOf: [STRING, { type: "number" }] }],
  ["a tuple", { type: "array", items: [STRING, STRING] }, { type: "array", items: STRING }],
  ["a cycle", { $ref: "#" }, object({})],
  ["a format", { type: "string", format: "uri" }, { type: "string", description: "Format: uri." }],
  [
    "an intersection",
    { allOf: [object({ a: STRING }, { required: ["a"] }), object({ b: STRING })] },
    object({ a: STRING, b: STRING }, { required: ["a"] }),
  ],
  [
    "a tagged union",
    { oneOf: ["x", "y"].map((tag) => object({ tag: { const: tag }, [tag]: STRING }, { required: ["tag", tag] })) },
    object({ tag: { type: "string", enum: ["x", "y"] }, x: STRING, y: STRING }, { required: ["tag"] }),
  ],
])("schema repair: %s", (_, field, repaired) => {
  expect(shown(object({ field })).properties.field).toEqual(repaired);
});

test("arguments are restored at any depth, and text stays text where the schema says so", () => {
  const row = object({ "page[size]": STRING, note: { type: ["string", "null"] } }, { required: ["note"] });
  const { restore } = repairSchema(object({ rows: { type: "array", items: row }, zip: STRING }));
  expect(restore({ rows: [{ page_size_: "5" }], zip: "12345", extra: "1" })).toEqual({
    rows: [{ "page[size]": "5", note: null }],
    zip: "12345",
    extra: "1",
  });
});

test("references that multiply are cut off", () => {
  const level = (n) =>
    object(Object.fromEntries("abcdefgh".split("").map((key) => [key, { $ref: `#/$defs/${n + 1}` }])));
  const schema = { ...level(-1), $defs: Object.fromEntries(Array.from({ length: 30 }, (_, n) => [n, level(n)])) };
  expect(JSON.stringify(shown(schema)).length).toBeLessThan(100_000);
});

test("any schema becomes one that the strictest provider takes", () => {
  const type = fc.constantFrom("object", "array", "string", "integer", "null", "other");
  const { node } = fc.letrec((tie) => {
    const child = fc.oneof({ maxDepth: 3 }, fc.jsonValue({ maxDepth: 0 }), tie("node"), tie("node"));
    const several = fc.array(child, { maxLength: 3 });
    const keywords = {
      type: fc.oneof(type, fc.array(type, { maxLength: 3 })),
      properties: fc.dictionary(fc.string({ maxLength: 3 }), child, { maxKeys: 3 }),
      items: fc.oneof(child, several),
      anyOf: several,
      oneOf: several,
      allOf: several,
      enum: fc.array(fc.jsonValue({ maxDepth: 0 }), { maxLength: 3 }),
      $ref: fc.constantFrom("#", "#/items", "#/anyOf/0", "#/nowhere", "other.json"),
    };
    return { node: fc.record(keywords, { requiredKeys: [] }) };
  });
  return fc.assert(
    fc.property(node, fc.jsonValue(), (schema, args) => {
      const { schema: parameters, restore } = repairSchema(schema);
      const request = { messages: [{ role: "user", content: "hi" }], tools: [{ function: { name: "t", parameters } }] };
      expect(requestFaults(JSON.stringify(request))).toEqual([]);
      restore(args);
    }),
    { ...QUICK, numRuns: 150 },
  );
});
