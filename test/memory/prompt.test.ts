import { expect, test } from "bun:test";
import { cacheableShare, firstRequest, MAX_FIRST_REQUEST_TOKENS } from "./prompt.ts";

test("the whole first request is small, with every built-in feature on", async () => {
  const { request, tokens } = await firstRequest();
  const always = "now load_tools recall memory_save reminder_create web_search web_fetch shell read_skill";
  expect(request.toolNames).toContainValues(always.split(" "));
  expect(tokens).toBeLessThanOrEqual(MAX_FIRST_REQUEST_TOKENS);
});

test("only a tool load changes what the previous request began with", async () => {
  const { share, breaks } = await cacheableShare();
  expect(breaks).toBe(1);
  expect(share).toBeGreaterThan(0.9);
});
