import { expect, test } from "bun:test";
import { startApp } from "../support/app.ts";
import { call, failure, fakeModel } from "../support/fake-model.ts";

const body =
  (json, status = 400) =>
  () =>
    Response.json(json, { status });

test.each([
  [failure(403, "Key limit exceeded (total limit)"), "Out of credit"],
  [failure(400, "Your credit balance is too low to access the API."), "Out of credit"],
  [body([{ error: { code: 400, message: "API key not valid. Please pass a valid API key." } }]), "refused the key"],
  [failure(400, "账户已被冻结"), "账户已被冻结"],
  [failure(403, "This service is not available in your region"), "your region"],
  [failure(400, "Invalid schema for function 'now'"), "a tool's definition"],
])(
  "a fault of the account keeps its turn, and /retry continues it after the tool that ran: %#",
  async (fault, words) => {
    const { model, say, slash, engine, store } = await startApp();
    model.script(call("memory_save", { text: "Has a cat" }));
    model.fallback = fault;
    await expect(say("I have a cat")).rejects.toThrow(new RegExp(`${words}.*Send /retry`));
    model.fallback = "Noted.";
    expect((await engine.turns.follow((await slash("/retry")).follow)).reply).toBe("Noted.");
    expect(model.last.text).toMatch(/I have a cat.*memory_save/s);
    expect(store.db.all("SELECT id FROM facts")).toHaveLength(1);
  },
);

test("a refusal that passes by itself costs no turn", async () => {
  const { model, say } = await startApp();
  const held = failure(402, "Insufficient credits", { metadata: { limit_source: "openrouter_in_flight_budget" } });
  model.script({ ...held, headers: { "retry-after": "0.001" } }, "one", failure(400, "hiccup"), "OK", "two");
  expect([(await say("a")).reply, (await say("b")).reply]).toEqual(["one", "two"]);
});

test("a turn that alone is refused, in unknown words, is left out, and both sides learn what it had done", async () => {
  const { model, say } = await startApp();
  await say("before");
  model.script(call("memory_save", { text: "Has a cat" }));
  model.fallback = ({ text }) => (text.includes("poison") ? failure(400, "Nein.") : "fine");
  await expect(say("poison")).rejects.toThrow(/Nein.*left out of the conversation. Done: memory_save/);
  expect((await say("after")).reply).toBe("fine");
  expect(model.last.text).toMatch(/before.*had already run: memory_save.*after/s);
});

test.each([
  [{ detail: "the quota is frozen" }],
  [[{ error: { message: "the quota is frozen" } }]],
  [{ object: "error", message: { detail: [{ msg: "the quota is frozen" }] } }],
  [{ error: "the quota is frozen" }],
  [{ why: "the quota is frozen" }],
])("the reason in %j is shown to the owner, and only its kind to a guest", async (json) => {
  const { model, say, guest, store } = await startApp({ model: fakeModel({ dialect: "openai" }) });
  model.fallback = body(json);
  await expect(guest().say("hi")).rejects.toThrow(/^The provider refused this request\. Send \/retry/);
  expect(JSON.stringify(store.db.all("SELECT * FROM runs"))).not.toContain("frozen");
  await expect(say("hi")).rejects.toThrow("the quota is frozen");
});

test("an address at which no API answers is named as the cause", async () => {
  const model = fakeModel({ dialect: "openai" });
  const { say } = await startApp({ model, env: { ATHENA_MODEL_URL: `${model.url}/wrong` } });
  await expect(say("hi")).rejects.toThrow("check ATHENA_MODEL_URL");
});
