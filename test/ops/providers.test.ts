// Choosing a provider and proving its model. A real provider's address is only ever saved, with --no-check.
import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { readSettings } from "../../src/base/env-file.ts";
import { configFrom } from "../../src/config.ts";
import { Catalogue } from "../../src/model/catalogue.ts";
import { endpointOf } from "../../src/model/endpoint.ts";
import { ModelError, providerError } from "../../src/model/errors.ts";
import { Prices } from "../../src/model/prices.ts";
import { Transcriber } from "../../src/model/transcription.ts";
import { VENDORS } from "../../src/model/vendors.ts";
import { startApp } from "../support/app.ts";
import { API_TOKEN, installation } from "../support/binary.ts";
import { call, failure, fakeModel } from "../support/fake-model.ts";

const WEATHER = call("get_weather", { city: "Oslo" });

function unset(settings = "") {
  const athena = installation({ env: { OPENROUTER_API_KEY: undefined } });
  const file = join(athena.home, ".env");
  writeFileSync(file, settings, { mode: 0o600 });
  const saved = () => Object.fromEntries(Object.entries(readSettings(file)).filter(([, value]) => value));
  return { ...athena, file, saved };
}

/** Answers from a table of paths, and 404 elsewhere. */
function catalogue(ATHENA_MODEL_URL, answers) {
  return new Catalogue(endpointOf(configFrom({ ATHENA_MODEL_URL })), async (path) => {
    if (path in answers) return answers[path];
    throw providerError(404, "Not found");
  });
}

test("each provider's usual models have a price in the table", async () => {
  for (const { url, models } of Object.values(VENDORS)) {
    const prices = new Prices(endpointOf(configFrom({ ATHENA_MODEL_URL: url, ATHENA_MODEL_KEY: "key" })), undefined);
    for (const model of models) expect([model, await prices.listed(model)]).toEqual([model, expect.any(Object)]);
  }
});

test("a change of provider leaves nothing of the old one, in the file or the database", async () => {
  const athena = unset(
    "ATHENA_MODEL_URL=http://127.0.0.1:1/v1\nATHENA_MODEL_KEY=old-secret\nAGENT_MODEL=old\nATHENA_MODEL_API=responses\nATHENA_MODEL_PRICE=0,0\nATHENA_FALLBACK_MODELS=older\nATHENA_DAILY_USD=2\n",
  );
  const before = await startApp({ home: athena.home });
  await before.slash("/model a/b");
  await before.slash("/model here c/d");
  await before.close();
  const original = readFileSync(athena.file, "utf8");
  for (const [words, why, env] of [
    [["--provider", "groq"], "Groq needs a key"],
    [["--provider", "groq", "--key", "sk-ant-secret"], "no Groq key"],
    [["--provider", "groq"], "the environment sets ATHENA_MODEL_KEY", { ATHENA_MODEL_KEY: "old-secret" }],
    [["--provider", "grok"], "must be one of"],
  ])
    expect((await athena.run(["init", "--no-check", words].flat(), { env })).stderr).toContain(why);
  expect(readFileSync(athena.file, "utf8")).toBe(original);

  expect((await athena.run(["init", "--no-check", "--provider", "Mistral", "--key", "new-secret"])).code).toBe(0);
  const { ATHENA_TIMEZONE: _zone, OPENROUTER_BASE_URL: _proxy, ...rest } = athena.saved();
  expect(rest).toEqual({
    ATHENA_MODEL_URL: VENDORS.mistral.url,
    ATHENA_MODEL_KEY: "new-secret",
    AGENT_MODEL: "mistral-medium-latest",
    ATHENA_DAILY_USD: "2",
  });
  const after = await startApp({ home: athena.home });
  expect(after.models.of(after.session)).toBe("openai/gpt-6-luna");
});

test("a key that shows whose it is picks its provider", async () => {
  const athena = unset();
  await athena.run(["init", "--no-check", "--key", "sk-ant-secret"]);
  expect(athena.saved()).toMatchObject({ ATHENA_MODEL_URL: VENDORS.anthropic.url, ATHENA_MODEL_KEY: "sk-ant-secret" });
  expect(athena.saved()).not.toHaveProperty("OPENROUTER_API_KEY");
});

test("Ollama gets a model that has tools and no earlier key, and its small window is named", async () => {
  const athena = unset("ATHENA_MODEL_URL=http://127.0.0.1:1/v1\nATHENA_MODEL_KEY=old-secret\nAGENT_MODEL=old\n");
  const ollama = fakeModel({ dialect: "openai" });
  let context_length = 4096;
  ollama.fallback = WEATHER;
  ollama.routes["/models"] = () => Response.json({ data: [{ id: "embed:latest" }, { id: "qwen3:8b" }] });
  ollama.routes["/api/show"] = async (request) =>
    Response.json({ capabilities: (await request.json()).model === "qwen3:8b" ? ["tools"] : ["embedding"] });
  ollama.routes["/api/ps"] = () =>
    Response.json({ models: ollama.requests.length > 0 ? [{ name: "qwen3:8b", context_length }] : [] });
  const init = () => athena.run(["init", "--provider", "ollama", "--model-url", ollama.url]);
  expect((await init()).stderr).toMatch(/4096 tokens.*OLLAMA_CONTEXT_LENGTH/);
  context_length = 32_768;
  expect((await init()).stdout).toMatch(/✓ Model: qwen3:8b.*✓ Tool use.*✓ Price: free/s);
  expect(ollama.requests.map(({ headers }) => headers.get("authorization"))).toEqual(["Bearer none", "Bearer none"]);
  expect(athena.saved()).not.toHaveProperty("ATHENA_MODEL_KEY");
});

test("doctor calls the model once, charges it, and names what is wrong", async () => {
  const model = fakeModel({ dialect: "openai" });
  const athena = installation({ model, env: { ATHENA_MODEL_KEY: "some-secret" } });
  await athena.run(["sessions", "new", "notes"]);
  const doctor = (env) => athena.run(["doctor"], { env });
  model.script(WEATHER, "It is sunny.", failure(400, "tools param requires --jinja flag"));
  expect((await doctor({ ATHENA_MODEL_PRICE: "2.50,10" })).stdout).toMatch(
    /✓ +Tool use.*✓ +Price +estimated at \$2\.50 .* \$10\.00 out, from ATHENA_MODEL_PRICE/s,
  );
  const [charged] = JSON.parse((await athena.run(["report", "cost", "--json"])).stdout);
  expect([charged.model_calls, charged.estimated_usd > 0]).toEqual([1, true]);
  expect(await doctor()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/! +Tool use.*! +Price +unknown.*ATHENA_MODEL_PRICE=IN,OUT.*2 warnings/s),
  });
  expect(await doctor()).toMatchObject({ code: 1, stdout: expect.stringContaining("cannot use tools") });
  expect((await doctor({ ATHENA_DAILY_USD: "0" })).stdout).toContain("budget is used up");
  expect(model.requests).toHaveLength(3);
});

test("a key with nothing left fails", async () => {
  const athena = installation();
  athena.model.routes["/key"] = () => Response.json({ data: { limit: 5, limit_remaining: 0 } });
  expect((await athena.run(["doctor"])).stdout).toMatch(/✗ +Model.*spending limit.*raise the key's limit/s);
});

test("an address without /v1 is blamed or mended, and a server may keep no listing", async () => {
  const short = catalogue("http://box:8000", { "/v1/models": { data: [{ id: "a" }] } });
  expect(await short.check("a").catch((error) => error)).toMatchObject({
    fault: "address",
    detail: expect.stringContaining("http://box:8000/v1"),
  });
  expect(endpointOf(configFrom({ ATHENA_MODEL_URL: "https://api.groq.com/" })).baseUrl).toBe(VENDORS.groq.url);
  for (const answers of [{}, { "/models": "<html>" }])
    expect(await catalogue("http://box/v1", answers).find("a")).toBeUndefined();
});

test("each provider's listing gives its names and windows", async () => {
  const other = { id: "other" };
  for (const [vendor, name, answers] of [
    ["gemini", "gemini-x", { "/models": { data: [other, { id: "models/gemini-x", context_length: 9 }] } }],
    ["gemini", "models/gemini-x", { "/models": { data: [other, { id: "models/gemini-x", context_length: 9 }] } }],
    [
      "mistral",
      "m-latest",
      { "/models": { data: [other, { id: "m", aliases: ["m-latest"], max_context_length: 9 }] } },
    ],
    ["groq", "g", { "/models": { data: [other, { id: "g", context_window: 9 }] } }],
    [
      "anthropic",
      "c",
      {
        "/models": { data: [other], has_more: true, last_id: "other" },
        "/models?after_id=other": { data: [{ id: "c", max_input_tokens: 9 }], has_more: false, last_id: "c" },
      },
    ],
    [
      "anthropic",
      "c",
      { "/models": { data: [other, { id: "c-1" }] }, "/models/c": { id: "c-1", max_input_tokens: 9 } },
    ],
  ]) {
    const listing = catalogue(VENDORS[vendor].url, answers);
    expect([vendor, (await listing.find(name)).window]).toEqual([vendor, 9]);
    expect((await listing.find("no-such").catch((error) => error)).fault).toBe("unknown_model");
  }
});

test("whatever a server lists, the answer is names with usable windows, or a fault", async () => {
  const entry = fc.record({
    id: fc.string(),
    aliases: fc.jsonValue(),
    context_window: fc.jsonValue(),
    meta: fc.jsonValue(),
  });
  const listing = fc.oneof(
    fc.jsonValue(),
    fc.record({ data: fc.array(entry), has_more: fc.boolean(), last_id: fc.string() }),
  );
  await fc.assert(
    fc.asyncProperty(listing, async (body) => {
      const endless = new Catalogue(endpointOf(configFrom({ ATHENA_MODEL_URL: "http://box/v1" })), async () => body);
      const models = await endless.models().catch((error) => error);
      expect(models instanceof ModelError).toBe(!Array.isArray(body?.data));
      if (models instanceof ModelError) return;
      expect(models.map(({ id }) => id)).toEqual(expect.arrayContaining(body.data.map(({ id }) => id)));
      expect(models.filter(({ window }) => window !== undefined && !(window >= 1))).toEqual([]);
    }),
    { seed: 17, numRuns: 100 },
  );
});

test("a terminal shows buttons as the commands to type", async () => {
  expect((await installation().run(["default", "/model here loc"])).stdout).toEndWith("\n  /model here local\n");
});

test("a voice note goes to another server under a name that it may know, or the setting is named", async () => {
  const server = fakeModel({ dialect: "openai" });
  const audio = { name: "voice.ogg", mime: "audio/ogg", bytes: new Uint8Array(4) };
  const transcribe = (env) => new Transcriber(configFrom(env)).transcribe(audio, 60, new AbortController().signal);
  expect((await transcribe(server.env).catch((error) => error)).message).toContain("set ATHENA_VOICE_MODEL");
  server.routes["/audio/transcriptions"] = async (request) =>
    Response.json({ text: (await request.formData()).get("model") });
  expect(await transcribe(server.env)).toMatchObject({
    text: "whisper-1",
    expense: { costUsd: null, estimatedUsd: 0.006 },
  });
});

test("tokens with no cost, at $2.50 and $10 a million, show as an estimate everywhere", async () => {
  const model = fakeModel({ dialect: "openai" });
  const env = { ATHENA_MODEL_PRICE: "2.50,10", ATHENA_DAILY_USD: "0.25" };
  const athena = installation({ model, env });
  const app = await startApp({ home: athena.home, model, env });
  model.script({ text: "ok", inputTokens: 99_960 });
  const { run, outputs } = await app.say("hi");
  expect(run).toMatchObject({ cost_usd: null, estimated_usd: 0.25 });
  expect(outputs[0].text).toStartWith("An estimated $0.25 of");
  expect(app.budget.refusal(app.user)).toContain("by an estimate");
  expect((await app.slash("/usage")).text).toMatch(/out, an estimated \$0\.25\nLast 24 hours: an estimated \$0\.25/);
  expect((await app.slash("/budget")).text).toMatch(/an estimated \$0\.25 .* all users an estimated \$0\.25/);
  await app.close();

  expect((await athena.run(["usage"])).stdout).toMatch(/cost_usd\testimated_usd\n.*\t-\t0\.250000\n/);
  for (const words of [["runs"], ["runs", run.run_id], ["report", "cost"]])
    expect(await athena.run(words)).toMatchObject({ stdout: expect.stringMatching(/~\$0\.25.*~ marks an estimate/s) });
  const { url } = await athena.serve();
  const get = async (path) => (await fetch(url + path, { headers: { authorization: `Bearer ${API_TOKEN}` } })).json();
  expect((await get("/usage")).usage).toMatchObject([{ cost_usd: null, estimated_usd: 0.25 }]);
  expect(await get("/spend?days=1")).toMatchObject({
    last_24h_estimated: true,
    days: [{ models: [{ usd: 0.25, estimated_usd: 0.25 }] }],
  });
});
