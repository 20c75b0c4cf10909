import { expect, test } from "bun:test";
import * as fc from "fast-check";
import * as v from "valibot";
import { Blanker, fillIn } from "../../src/sandbox/secrets/placeholders.ts";
import { SecretHosts } from "../../src/sandbox/secrets/secret.ts";

const SEEDED = { seed: 21, numRuns: 300 };
const value = fc.stringMatching(/^[a-c/+"]{8,20}$/);

async function blanked(secret, text, size) {
  const bytes = Buffer.from(text);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  return Buffer.concat(await Array.fromAsync(new Blanker([secret]).stream(chunks()))).toString();
}

test("a value is blanked wherever the chunks are cut, and nothing else changes", async () => {
  const around = fc.stringMatching(/^[x-z ]{0,9}$/);
  const property = fc.asyncProperty(
    value,
    around,
    around,
    fc.integer({ min: 1, max: 30 }),
    async (secret, before, after, size) => {
      const unfinished = secret.slice(0, -1);
      expect(await blanked(secret, `${before + secret} ${after}${unfinished}`, size)).toBe(
        `${before + "*".repeat(secret.length)} ${after}${unfinished}`,
      );
      for (const spelt of [btoa(before + secret + after), encodeURIComponent(secret), JSON.stringify(secret)])
        expect(await blanked(secret, spelt, size)).toContain("*".repeat(8));
    },
  );
  await fc.assert(property, SEEDED);
});

test("an event is passed on before the next one comes", async () => {
  async function* events() {
    yield Buffer.from("data: one\n\n");
    throw new Error("it waited for more");
  }
  expect(String((await new Blanker(["0123456789"]).stream(events()).next()).value)).toBe("data: one\n\n");
});

test("only a whole placeholder is filled in, and any other header passes as it is", () => {
  const credentials = [{ name: "KEY", value: "$&-value" }];
  expect(fillIn("x-api-key", "kept-outside-key kept-outside-key_2", credentials)).toBe("$&-value kept-outside-key_2");
  const unchanged = (text) => fillIn("authorization", `Basic ${text}`, credentials) === `Basic ${text}`;
  return fc.assert(fc.property(fc.string(), unchanged), SEEDED);
});

test("a host is exact, and spelt one way", () => {
  expect(v.parse(SecretHosts, [" GitHub.com.", "bücher.test:0443", "[::1]:8123"])).toEqual([
    "github.com",
    "xn--bcher-kva.test:443",
    "[::1]:8123",
  ]);
  for (const host of ["*.a.test", "https://a.test", "a.test/x", "me@a.test", "a.test:99999", ""])
    expect(v.safeParse(SecretHosts, [host]).success).toBe(false);
  const isInert = (host) => {
    const { success, output } = v.safeParse(SecretHosts, [host]);
    return !success || /^[\w.:[\]-]+$/.test(output[0]);
  };
  return fc.assert(fc.property(fc.string(), isInert), SEEDED);
});
