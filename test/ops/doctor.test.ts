import { expect, test } from "bun:test";
import { existsSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installation } from "../support/binary.ts";
import { fakeCollector } from "../support/collector.ts";
import { failure, MODEL_KEY, never } from "../support/fake-model.ts";
import { BOT_TOKEN, fakeTelegram, refuse } from "../support/fake-telegram.ts";
import { until } from "../support/wait.ts";

async function failures(athena, env) {
  const { code, stdout } = await athena.run(["doctor", "--json"], { env });
  const failed = JSON.parse(stdout).findings.filter(({ status }) => status === "failed");
  expect(code).toBe(failed.length > 0 ? 1 : 0);
  return Object.fromEntries(failed.map(({ name, fix }) => [name, fix]));
}

test("with only a model nothing is wrong, every part is named, and --no-check runs no model", async () => {
  const athena = installation();
  const { code, stdout } = await athena.run(["doctor", "--no-check"]);
  expect([code, athena.model.requests]).toEqual([0, []]);
  for (const part of [
    "✓ +Settings",
    "✓ +Database",
    "✓ +Disk",
    "✓ +Model",
    "– +Backups",
    "– +Telegram",
    "– +Telemetry",
    "– +Sandbox",
    "MCP",
    "Skills",
  ])
    expect(stdout).toMatch(new RegExp(part));
});

test("each failure comes with its fix, and hides no other", async () => {
  const telegram = fakeTelegram();
  const athena = installation({ env: telegram.env });
  await athena.run(["sessions", "new", "notes"]);
  const backup = (await athena.run(["backup", "--daily"])).stdout.trim();
  expect(await failures(athena)).toEqual({});

  utimesSync(backup, 0, 0);
  writeFileSync(athena.database, "junk ".repeat(1000));
  writeFileSync(join(athena.home, ".env"), "", { mode: 0o644 });
  expect(await failures(athena, { OPENROUTER_API_KEY: "sk-or-revoked", TELEGRAM_BOT_TOKEN: "1:revoked" })).toEqual({
    Settings: `chmod 600 ${athena.home}/.env`,
    Database: `stop Athena, then run: athena restore ${backup}`,
    Backups: expect.stringContaining("athena backup --daily"),
    Model: expect.stringContaining("OPENROUTER_API_KEY"),
    Telegram: expect.any(String),
  });
  expect(await failures(athena, { ATHENA_MAX_STEPS: "many" })).toEqual({
    Settings: expect.stringContaining("correct"),
  });
});

test("a secret that a server echoes is not printed", async () => {
  const telegram = fakeTelegram();
  const athena = installation({ env: telegram.env });
  const { status, error } = failure(401, `${MODEL_KEY} is revoked`);
  athena.model.routes["/key"] = () => Response.json({ error }, { status });
  telegram.before.getMe = () => refuse(400, `${BOT_TOKEN} is odd`);
  const { stdout, stderr } = await athena.run(["doctor"]);
  expect(stdout).toContain("[secret] is revoked");
  for (const secret of [MODEL_KEY, BOT_TOKEN]) expect(stdout + stderr).not.toContain(secret);
});

test("the collector is tried with its headers and sent no record, and the telemetry folder is not created", async () => {
  const collector = fakeCollector();
  const athena = installation({
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
      OTEL_EXPORTER_OTLP_HEADERS: "Authorization=Basic%20abcdefgh",
      ATHENA_TELEMETRY_DIR: "not/yet",
    },
  });
  expect(await failures(athena)).toEqual({});
  expect(collector.requests.map(({ path, headers }) => `${path} ${headers.get("authorization")}`).sort()).toEqual([
    "/v1/logs Basic abcdefgh",
    "/v1/traces Basic abcdefgh",
  ]);
  expect([collector.spans(), collector.logs(), existsSync(join(athena.home, "not"))]).toEqual([[], [], false]);
});

test("a collector that refuses, unreadable headers and a folder that cannot be written fail, and hide nothing", async () => {
  const collector = fakeCollector({ answer: () => new Response(null, { status: 401 }) });
  const athena = installation({
    env: { OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: collector.url, ATHENA_TELEMETRY_DIR: "file/spans" },
  });
  writeFileSync(join(athena.home, "file"), "", { mode: 0o755 });
  const expected = {
    Collector: expect.stringContaining("OTEL_EXPORTER_OTLP_HEADERS"),
    "Telemetry files": expect.stringContaining("ATHENA_TELEMETRY_DIR"),
  };
  expect(await failures(athena)).toEqual(expected);
  expect(await failures(athena, { OTEL_EXPORTER_OTLP_HEADERS: "Authorization: Basic abcdefgh" })).toEqual(expected);
});

test.each(["warning", "warn,athena=inf", "athena"])("ATHENA_LOG=%s fails, though the service starts", async (level) => {
  const athena = installation({ env: { ATHENA_LOG: level } });
  expect(await failures(athena)).toEqual({ Settings: expect.stringContaining("debug, info, warn, error, off") });
  if (level === "warning") await athena.serve();
});

test("a log filter passes, and an address that the service would refuse fails", async () => {
  const athena = installation({ env: { ATHENA_LOG: "WARN, hyper=off, athena=trace" } });
  expect(await failures(athena)).toEqual({});
  expect(await failures(athena, { ATHENA_ADDR: "8080" })).toEqual({ Address: expect.stringContaining("ATHENA_ADDR") });
});

test("a backups folder that cannot be read is a finding, also beside a damaged database", async () => {
  const athena = installation();
  writeFileSync(join(athena.home, "backups"), "");
  writeFileSync(athena.database, "junk ".repeat(1000));
  expect(await failures(athena)).toEqual({
    Database: expect.stringContaining("athena restore"),
    Backups: expect.stringContaining(join(athena.home, "backups")),
  });
});

test("status shows the last good poll, an unsent message and a run in flight, and then an orphan", async () => {
  const telegram = fakeTelegram({ allow: [42] });
  telegram.before.sendMessage = () => refuse(502, "Bad Gateway");
  const athena = installation({ env: telegram.env });
  const server = await athena.serve({ args: ["start"] });
  telegram.chat(42).say("private words");
  await until(() => telegram.callsTo("sendMessage").length > 0);
  athena.model.script(never);
  server.api.say(await server.api.newSession(), "private words").catch(() => {});
  await until(() => athena.model.requests.length === 2);

  const { stdout } = await athena.run(["status"]);
  expect(stdout).toMatch(
    /athena start .*pid \d+.*@athena_test_bot, last good poll \d+ seconds? ago.*Runs in flight +1.*Unsent messages +1, the oldest/s,
  );
  expect(stdout).not.toContain("private");
  await server.kill();
  expect(JSON.parse((await athena.run(["status", "--json"])).stdout)).toMatchObject({
    services: [],
    telegram: null,
    runs: [{ orphaned: true }],
    outbox: { unsent: 1 },
  });
});

test("a fallback model that does not exist is a failure that names its setting", async () => {
  const { run } = installation({ env: { ATHENA_FALLBACK_MODELS: "real/one,no-such/model" } });
  const { code, stdout } = await run(["doctor"]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/✓ +Fallback +real\/one.*Fallback +no-such\/model.*correct ATHENA_FALLBACK_MODELS/s);
});
