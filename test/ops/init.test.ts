import { expect, test } from "bun:test";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { readSettings, saveSettings } from "../../src/base/env-file.ts";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { fakeModel, MODEL_KEY } from "../support/fake-model.ts";
import { BOT_TOKEN, fakeTelegram } from "../support/fake-telegram.ts";
import { freePort } from "../support/ports.ts";
import { script } from "./support.ts";

/** Nothing is set but where the fakes are. */
function newcomer(env = {}) {
  const telegram = fakeTelegram();
  const port = freePort();
  const unset = { OPENROUTER_API_KEY: undefined, ATHENA_TIMEZONE: undefined, TELEGRAM_BOT_TOKEN: undefined };
  const athena = installation({ env: { ...telegram.env, ...unset, ATHENA_ADDR: `127.0.0.1:${port}`, ...env } });
  return { ...athena, telegram, address: `http://localhost:${port}`, file: join(athena.home, ".env") };
}

test("a newcomer answers each question, is asked again after a slip, and pairs with the link", async () => {
  const claude = script(join(tempDir(), "claude"), "");
  const athena = newcomer({ PATH: dirname(claude) });
  const terminal = athena.terminal(["init"]);
  for (const [asked, typed] of [
    ["Provider, key or URL", "sk-or-mistyped-key"],
    ["refused the key"],
    ["Provider, key or URL", "opnai"],
    ["names no provider"],
    ["Provider, key or URL", "1"],
    ["Your OpenRouter key", MODEL_KEY],
    ["time zone", "EST"],
    ["Your time zone", "america/new york"],
    ["Bot token", "123456:mistyped"],
    ["Bot token", BOT_TOKEN],
    ["Discord bot token", ""],
    ["Slack app-level token", ""],
    ["That address", athena.address],
    ["Claude Code", "n"],
  ]) {
    await terminal.sees(asked);
    if (typed !== undefined) terminal.type(`${typed}\r`);
  }
  await terminal.sees("Next:");
  for (const secret of [MODEL_KEY, BOT_TOKEN, "mistyped"]) expect(terminal.screen).not.toContain(secret);
  expect(statSync(athena.file).mode & 0o777).toBe(0o600);
  expect(readSettings(athena.file)).toMatchObject({
    OPENROUTER_API_KEY: MODEL_KEY,
    TELEGRAM_BOT_TOKEN: BOT_TOKEN,
    ATHENA_PUBLIC_URL: athena.address,
  });
  expect(readSettings(athena.file)).not.toHaveProperty("ATHENA_CLAUDE_PATH");

  await athena.serve({ args: ["start"] });
  const chat = athena.telegram.chat(42);
  chat.say(`/start ${/\?start=(\S+)/.exec(terminal.screen)[1]}`);
  await chat.next();
  chat.say("hello");
  expect((await chat.next()).text).toBe("ok");
  expect(athena.model.last.text).toContain("America/New_York");
  expect((await athena.run(["init", "--yes"])).stdout).toMatch(/✓ Address.*restart it/s);
});

test("flags ask nothing, keep the file's other lines, and never overwrite a secret", async () => {
  const [athena, local] = [newcomer(), fakeModel({ dialect: "openai" })];
  writeFileSync(athena.file, "# mine\nATHENA_DAILY_USD=2\n", { mode: 0o644 });
  expect(
    (await athena.run(["init", "--model-url", new URL(local.url).host, "--model", "local", "--key", "local-secret"]))
      .code,
  ).toBe(0);
  expect(readSettings(athena.file)).toMatchObject({
    ATHENA_DAILY_USD: "2",
    ATHENA_MODEL_URL: local.url,
    ATHENA_MODEL_KEY: "local-secret",
  });
  expect(statSync(athena.file).mode & 0o777).toBe(0o600);

  const before = readFileSync(athena.file, "utf8");
  for (const words of [
    ["--key", "another-secret"],
    ["--model-url", athena.model.url],
  ])
    expect(await athena.run(["init", words].flat())).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("never overwritten"),
    });
  expect((await athena.run(["init", "--key", "local-secret"])).code).toBe(0);
  expect(readFileSync(athena.file, "utf8")).toBe(before);
});

test("one value that fails its check saves nothing", async () => {
  const athena = newcomer();
  const key = ["--key", MODEL_KEY];
  for (const [words, why] of [
    [[], "a model is needed"],
    [["--key", "sk-or-wrong"], "refused the key"],
    [[...key, "--model", "no-such/model"], "no such model"],
    [[...key, "--timezone", "Mars/Olympus"], "must name a place's zone"],
    [[...key, "--telegram-token", "123456:wrong"], "Telegram:"],
    [[...key, "--public-url", athena.model.url], "something else answers there"],
  ])
    expect(await athena.run(["init", words].flat())).toMatchObject({ code: 1, stderr: expect.stringContaining(why) });
  expect(existsSync(athena.file)).toBe(false);
  expect((await athena.run(["init", ...key, "--public-url", athena.model.url, "--no-check"])).stdout).toContain(
    "not checked",
  );
});

test("another program's .env gets no secret", async () => {
  const [athena, cwd] = [newcomer(), tempDir()];
  writeFileSync(join(cwd, ".env"), "DATABASE_URL=theirs\n");
  await athena.run(["init", "--key", MODEL_KEY], { cwd });
  expect(readSettings(join(cwd, ".env"))).toEqual({ DATABASE_URL: "theirs" });
  expect(readSettings(athena.file).OPENROUTER_API_KEY).toBe(MODEL_KEY);
});

test("a saved value reads back as it was, or is refused", async () => {
  const file = join(tempDir(), ".env");
  const value = fc.string({ unit: fc.constantFrom("a", " ", "#", "'", '"', "$", "=", "\n", "\\", "é"), minLength: 1 });
  await fc.assert(
    fc.asyncProperty(value, async (A) => {
      writeFileSync(file, "\uFEFFexport A=old\r\nB=kept\r\n");
      const isSaved = await Promise.try(() => saveSettings(file, { A })).then(
        () => true,
        () => false,
      );
      expect(isSaved).toBe(!/\n|'.*"|".*'/.test(A));
      expect(readSettings(file)).toEqual({ A: isSaved ? A : "old", B: "kept" });
    }),
    { seed: 11, numRuns: 50 },
  );
});

test("a relative --claude-path is saved so that a service in another folder finds it", async () => {
  const athena = installation();
  const program = script(join(athena.home, "claude"), "");
  expect((await athena.run(["init", "--claude-path", "./claude"])).code).toBe(0);
  expect(readSettings(join(athena.home, ".env")).ATHENA_CLAUDE_PATH).toBe(program);
});
