import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { startApp } from "../support/app.ts";
import { tempDir } from "../support/cleanup.ts";
import { call, fakeModel } from "../support/fake-model.ts";

export const MAX_FIRST_REQUEST_TOKENS = 1500;

/** An Athena with every built-in feature switched on. No service is called before a tool needs it. */
export function fullyEquipped(settings = {}) {
  const home = tempDir();
  const model = fakeModel();
  mkdirSync(join(home, "skills/tea"), { recursive: true });
  writeFileSync(join(home, "skills/tea/SKILL.md"), "---\nname: tea\ndescription: Make tea\n---\nBoil water.\n");
  const env = {
    ATHENA_SKILLS_DIR: join(home, "skills"),
    ATHENA_SANDBOX: "opensandbox",
    OPEN_SANDBOX_URL: model.url,
    EXA_API_KEY: "exa-test-key",
    EXA_BASE_URL: model.url,
    ATHENA_CLAUDE_PATH: "/bin/false",
    ATHENA_CLAUDE_SHARE_KEY: "on",
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: "anthropic-test-key",
    ...settings,
  };
  return startApp({ home, model, env });
}

/** The whole body as it is sent, its JSON included. */
export async function firstRequest() {
  const { say, model } = await fullyEquipped();
  await say("hi");
  return { request: model.last, tokens: countTokens(model.last.text) };
}

/** Over 50 turns with tool calls, a saved fact and a tool load: the share of input that repeats the previous request's start. */
export async function cacheableShare() {
  const { say, model } = await fullyEquipped();
  const calls = {
    10: call("memory_save", { text: "Allergic to peanuts" }),
    25: call("load_tools", { features: ["calories"] }),
  };
  for (let turn = 0; turn < 50; turn++) {
    const called = calls[turn] ?? (turn % 4 === 3 ? call("recall", { query: `week ${turn - 2}` }) : undefined);
    model.script(
      ...(called ? [called] : []),
      `Here is week ${turn}. ${"Start slowly, and rest on Sunday. ".repeat(12)}`,
    );
    await say(`Plan week ${turn} of my training, around work and the school run.`);
  }
  // Providers cache tools first, then messages, and only as far as both are unchanged.
  const parts = model.requests.map(({ tools, messages }) => [tools, ...messages].map((part) => JSON.stringify(part)));
  const tokens = { cacheable: 0, all: 0 };
  let breaks = 0;
  for (const [index, request] of parts.entries()) {
    const previous = parts[index - 1] ?? [];
    const shared = request.findIndex((part, place) => part !== previous[place]);
    if (shared < previous.length) breaks++;
    tokens.cacheable += countTokens(request.slice(0, shared).join(""));
    tokens.all += countTokens(request.join(""));
  }
  return { share: tokens.cacheable / tokens.all, breaks };
}
