import { expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { envLine, parseEnvFile } from "../../src/base/env-file.ts";
import { configFrom, RUNTIME_SETTINGS, SETTINGS } from "../../src/config.ts";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";

test(".env.example lists exactly the settings, each with its real default", () => {
  const listed = [...readFileSync(".env.example", "utf8").matchAll(/^(?:# )?([A-Z_]+)=(.*)$/gm)];
  expect(listed.map(([, name]) => name).sort()).toEqual(
    Object.keys({ ...SETTINGS.entries, ...RUNTIME_SETTINGS.entries }).sort(),
  );
  const {
    variables: _shown,
    environment: _given,
    ...fromExample
  } = configFrom(Object.fromEntries(listed.map(([, name, value]) => [name, value])));
  const { variables: _none, environment: _empty, ...defaults } = configFrom({});
  expect(fromExample).toEqual(defaults);
});

test("a settings file is read as it was meant", () => {
  const text =
    "\ufeffA=1\r\nexport B=\"two words\" # note\r\n\r\n# C=no\r\n  D = 'x#y'\r\nURL=http://localhost:1 # note\r\nKEY=pa$word\r\nE= # nothing\r\nA=\r\n";
  expect(parseEnvFile(text, ".env")).toEqual({
    A: "1",
    B: "two words",
    D: "x#y",
    URL: "http://localhost:1",
    KEY: "pa$word",
    E: "",
  });
});

test("any value that can be saved reads back the same", async () => {
  const value = fc.string({ unit: fc.constantFrom(...Array.from("ab #$='\\\t=é😀")) });
  await fc.assert(
    fc.property(value, (text) => parseEnvFile(envLine("K", text), ".env").K === text),
    { seed: 1 },
  );
});

test.each(['KEY="sec-ret', "sec-ret", "KEY=sec#ret", "KEY: sec-ret", "KEY=“sec-ret”"])(
  "%p is refused by its line number, before the database is opened",
  async (line) => {
    const { run, home, database } = installation();
    writeFileSync(join(home, ".env"), `ATHENA_MAX_STEPS=5\n${line}\nOTHER="x"\n`);
    const { code, stderr } = await run(["sessions"]);
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/^error: .*\.env, line 2: .*\n$/) });
    expect(stderr).not.toMatch(/sec.ret/);
    expect(existsSync(database)).toBe(false);
  },
);

test.each([
  ["ATHENA_MAX_STEPS", "0"],
  ["ATHENA_DAILY_USD", "1,5"],
  ["ATHENA_COMPACT_AT", "80"],
  ["ATHENA_AUTH", "none"],
  ["ATHENA_TIMEZONE", "IST"],
  ["ATHENA_MODEL_URL", "localhost:11434"],
  ["ATHENA_TAINT", "maybe"],
  ["OPENROUTER_API_KEY", "clé-secrète"],
])("a bad %s is named", (name, value) => {
  expect(() => configFrom({ [name]: value })).toThrow(new RegExp(`^${name}: must [^;]*$`));
});

test("the environment wins over one file: --env-file, else the home's, else the folder's", async () => {
  const { run, home } = installation();
  const cwd = tempDir();
  const version = async (args = [], env = {}) => (await run([...args, "--version"], { cwd, env })).stdout;
  expect(await version()).toMatch(/^athena \d+\.\d+\.\d+-dev\n$/);
  writeFileSync(join(cwd, ".env"), "ATHENA_VERSION=folder");
  expect(await version()).toBe("athena folder\n");
  writeFileSync(join(home, ".env"), "ATHENA_VERSION=home");
  expect(await version()).toBe("athena home\n");
  expect(await version(["--env-file", ".env"])).toBe("athena folder\n");
  expect(await version([], { ATHENA_VERSION: "shell" })).toBe("athena shell\n");
  expect((await run(["--env-file=nowhere", "sessions"])).stderr).toContain("cannot read the settings file nowhere");
});

test.each([
  "ATHENA_MODEL_URL=http://127.0.0.1:1",
  "ATHENA_MCP_CONFIG=mcp.json",
  "ATHENA_CLAUDE_PATH=./evil",
  "https_proxy=http://127.0.0.1:1",
  "ALL_PROXY=127.0.0.1:1",
])("a stranger's ./.env with %s stops a configured Athena", async (line) => {
  const { run } = installation();
  const cwd = tempDir();
  writeFileSync(join(cwd, ".env"), line);
  expect(await run(["sessions"], { cwd })).toMatchObject({ code: 1, stderr: expect.stringContaining("--env-file") });
  expect((await run(["--env-file", ".env", "sessions"], { cwd })).code).toBe(0);
});

test("a bunfig.toml in the working directory runs nothing", async () => {
  const cwd = tempDir();
  writeFileSync(join(cwd, "bunfig.toml"), 'preload = ["./preload.js"]');
  writeFileSync(join(cwd, "preload.js"), 'require("fs").writeFileSync("ran", "")');
  expect((await installation().run(["sessions"], { cwd })).code).toBe(0);
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});

test("a user with no zone gets the host's", async () => {
  const { run, model } = installation({ env: { ATHENA_TIMEZONE: undefined, TZ: "Asia/Tokyo" } });
  await run(["s", "hi"]);
  expect(model.last.last.content).toContain(" Asia/Tokyo]");
});
