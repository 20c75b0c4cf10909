import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { isIntricate } from "../../src/channels/http/json-body.ts";
import { API_TOKEN } from "../support/binary.ts";
import { startServer } from "../web/server.ts";

const TOKEN = { authorization: `Bearer ${API_TOKEN}` };

test("a body is JSON under any content type, or none, and a refusal names its fault", async () => {
  const { url } = await startServer();
  for (const type of ["application/json", "application/x-www-form-urlencoded", "multipart/form-data", undefined]) {
    const post = async (text) => {
      const headers = type ? { ...TOKEN, "content-type": type } : TOKEN;
      return (await fetch(`${url}/sessions`, { method: "POST", headers, body: Buffer.from(text) })).json();
    };
    expect((await post(JSON.stringify({ name: `${type}` }))).name).toBe(`${type}`);
    for (const [text, message] of [
      ["", "the body is not JSON"],
      ["name=a", "the body is not JSON"],
      ["null", "Invalid type: Expected Object but received null"],
      ["{}", "name is required"],
    ])
      expect(await post(text)).toEqual({ error: { code: "invalid", message } });
  }
});

test("a stranger is refused before their body has arrived, and a route that takes no body reads none", async () => {
  const { url } = await startServer();
  const post = async (path, headers) => {
    const body = new ReadableStream({ start: (controller) => controller.enqueue(Buffer.from("{")) });
    const leaving = new AbortController();
    const options = { method: "POST", headers: { "content-type": "application/json", ...headers }, body };
    const { status } = await fetch(url + path, { ...options, signal: leaving.signal });
    leaving.abort();
    return status;
  };
  expect([await post("/sessions"), await post("/logout", TOKEN)]).toEqual([401, 204]);
});

test("nesting is counted through any JSON, whatever its strings hold", async () => {
  const depthOf = (value) =>
    typeof value === "object" && value !== null ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const tricky = fc.string({ unit: fc.constantFrom('"', "\\", "[", "]", "{", "}", ",", "é") });
  const property = fc.asyncProperty(
    tricky,
    fc.jsonValue(),
    fc.integer({ min: 90, max: 101 }),
    async (text, value, levels) => {
      const json = `${"[".repeat(levels)}${JSON.stringify([text, value])}${"]".repeat(levels)}`;
      expect(isIntricate(Buffer.from(json))).toBe(depthOf(JSON.parse(json)) > 100);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
