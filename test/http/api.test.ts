import { expect, test } from "bun:test";
import { installation } from "../support/binary.ts";
import { call, delta, failure, never, said } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

const refusal = (status, code) => ({ status, body: { error: { code, message: expect.any(String) } } });

test("health, version and the life of a session", async () => {
  const { api, url } = await installation({ env: { ATHENA_VERSION: "v9" } }).serve();
  expect(await (await fetch(`${url}/health`)).json()).toEqual({ status: "ok" });
  for (const path of ["/health", "/"]) expect((await fetch(url + path, { method: "HEAD" })).status).toBe(200);
  expect(await (await fetch(`${url}/version`)).json()).toEqual({ version: "v9" });
  const created = await api.post("/sessions", { name: "notes" });
  expect(created).toMatchObject({
    status: 201,
    body: { id: expect.any(String), name: "notes", created_at: expect.any(Number) },
  });
  const { id } = created.body;
  expect(await api.post("/sessions", { name: "notes" })).toMatchObject(refusal(409, "already_exists"));
  await api.say(id, "hi");
  expect((await api.request("PATCH", `/sessions/${id}`, { name: "diary" })).body.name).toBe("diary");
  expect((await api.get("/sessions")).body).toEqual({ sessions: [{ ...created.body, name: "diary", messages: 2 }] });
  expect((await api.get("/usage")).body.usage).toEqual([
    {
      session_id: id,
      name: "diary",
      runs: 1,
      model_calls: 1,
      input_tokens: expect.any(Number),
      output_tokens: 10,
      cached_input_tokens: 0,
      cost_usd: 0.0001,
      estimated_usd: null,
    },
  ]);
  expect((await api.request("DELETE", `/sessions/${id}`)).status).toBe(204);
  expect(await api.get(`/sessions/${id}/messages`)).toMatchObject(refusal(404, "not_found"));
});

test("a turn's answer, its messages and their pages", async () => {
  const { serve, model } = installation();
  const { api } = await serve();
  const id = await api.newSession();
  model.script({ calls: [{ id: "c1", name: "add", args: { a: 21, b: 21 } }] }, "42");
  const { body } = await api.say(id, " add them ");
  expect(Object.keys(body)).toEqual(["reply", "run"]);
  expect(Object.keys(body.run).join(" ")).toBe(
    "run_id session_id status error model first_seq last_seq model_calls input_tokens output_tokens total_tokens cached_input_tokens reasoning_tokens cost_usd estimated_usd started_at ended_at",
  );
  const created_at = expect.any(Number);
  expect(await api.messages(id)).toEqual([
    { seq: 0, role: "user", content: " add them ", created_at },
    {
      seq: 1,
      role: "assistant",
      content: "",
      tool_calls: [{ id: "c1", type: "function", function: { name: "add", arguments: '{"a":21,"b":21}' } }],
      created_at,
    },
    { seq: 2, role: "tool", content: "42", tool_call_id: "c1", created_at },
    // The host's own record that the tool is now open has taken a seq.
    { seq: 4, role: "assistant", content: "42", created_at },
  ]);
  const page = async (query) =>
    (await api.get(`/sessions/${id}/messages?${query}`)).body.messages.map(({ seq }) => seq);
  expect([await page("limit=3"), await page("before=3&limit=2"), await page("before=0")]).toEqual([
    [1, 2, 4],
    [1, 2],
    [],
  ]);
  expect(await api.get(`/sessions/${id}/messages?limit=-1`)).toMatchObject(refusal(400, "invalid"));
});

test("a stream sends tool calls, deltas and done", async () => {
  const { serve, model } = installation();
  const { api } = await serve();
  model.script(call("add", { a: 21, b: 21 }), "It is 42.");
  const [first, ...rest] = await Array.fromAsync(await api.stream(await api.newSession(), "add"));
  expect(first).toEqual({ event: "tool_call", data: { name: "add", arguments: { a: 21, b: 21 } } });
  expect(rest.pop()).toMatchObject({ event: "done", data: { reply: "It is 42.", run: { status: "ok" } } });
  expect(rest.map(({ event, data }) => event === "delta" && data.text).join("")).toBe("It is 42.");
});

test("a streaming client is told to drop the deltas of a call that broke off", async () => {
  const { serve, model } = installation();
  const { api } = await serve();
  const id = await api.newSession();
  model.script({ chunks: [delta({ content: "half" })] }, "whole");
  const seen = await Array.fromAsync(await api.stream(id, "hi"));
  expect(seen.map(({ event, data }) => data.text ?? event)).toEqual(["half", "reset", "whole", "done"]);
  expect((await api.messages(id)).map(({ content }) => content)).toEqual(["hi", "whole"]);
});

test("a model failure is a 502 or an error event, and /retry continues the turn", async () => {
  const { serve, model } = installation();
  const { api } = await serve();
  const id = await api.newSession();
  model.script(failure(402, "no credit"), failure(402, "no credit"));
  expect(await api.say(id, "one")).toMatchObject(refusal(502, "model"));
  expect(await Array.fromAsync(await api.stream(id, "two"))).toMatchObject([
    { event: "error", data: { error: { code: "model" } } },
  ]);
  expect((await api.post(`/sessions/${id}/commands`, { text: "/retry" })).body.text).toBe("Carrying on.");
  await until(async () => (await api.messages(id)).at(-1).content === "ok");
});

test("every bad request gets the JSON error shape, before any stream starts", async () => {
  const { serve, model } = installation();
  const { api, url } = await serve();
  const id = await api.newSession();
  const auth = { authorization: "Bearer operator-token-0123456789", "content-type": "application/json" };
  const raw = async (path, body) => {
    const response = await fetch(url + path, { method: "POST", headers: auth, body });
    return { status: response.status, body: await response.json() };
  };
  const big = JSON.stringify({ text: "x".repeat(2 * 1024 * 1024) });
  for (const path of [`/sessions/${id}/messages`, `/sessions/${id}/messages/stream`]) {
    for (const body of ["", "{", "[]", "null", '{"text":7}', '{"text":" "}'])
      expect(await raw(path, body)).toMatchObject(refusal(400, "invalid"));
    expect(await raw(path, big)).toMatchObject(refusal(413, "too_large"));
    expect(await raw(path, new Blob([big]).stream().pipeThrough(new TransformStream()))).toMatchObject(
      refusal(413, "too_large"),
    );
    expect(await raw(path.replace(id, "nobody"), '{"text":"hi"}')).toMatchObject(refusal(404, "not_found"));
  }
  for (const name of ["", "two\nlines", "n".repeat(201)])
    expect(await api.post("/sessions", { name })).toMatchObject(refusal(400, "invalid"));
  for (const path of ["/nowhere", "/sessions/%E0%A4%A/messages"])
    expect(await api.get(path)).toMatchObject(refusal(404, "not_found"));
  expect(await api.request("PUT", "/sessions")).toMatchObject(refusal(404, "not_found"));
  expect(model.requests).toEqual([]);
});

test("a repeated Idempotency-Key joins the first run, while it runs and after a restart", async () => {
  const { serve, model } = installation();
  const server = await serve();
  const [id, other] = [await server.api.newSession(), await server.api.newSession()];
  const key = { "idempotency-key": "k1" };
  const answer = Promise.withResolvers();
  model.script(() => answer.promise);
  const first = server.api.say(id, "hi", key);
  await until(() => model.last);
  const repeat = await server.api.stream(id, "hi", key);
  answer.resolve("once");
  const { body } = await first;
  expect((await Array.fromAsync(repeat)).at(-1).data).toEqual(body);
  await server.kill();
  const { api } = await serve();
  expect((await api.say(id, "hi", key)).body).toEqual(body);
  expect(model.requests).toHaveLength(1);
  expect((await api.say(other, "hi", key)).body.reply).toBe("ok");
});

test("stop answers the waiting turn with 200 and the status stopped", async () => {
  const { serve, model } = installation();
  const { api } = await serve();
  const id = await api.newSession();
  model.script(never);
  const turn = api.say(id, "go");
  await until(() => model.last);
  expect((await api.post(`/sessions/${id}/stop`)).body).toEqual({ stopped: true });
  expect(await turn).toMatchObject({ status: 200, body: { run: { status: "stopped" } } });
  expect((await api.post(`/sessions/${id}/stop`)).body).toEqual({ stopped: false });
});

test("a turn and the one queued behind it finish though their callers leave", async () => {
  const { serve, model } = installation();
  const { api } = await serve();
  const id = await api.newSession();
  const answer = Promise.withResolvers();
  model.script(
    () => answer.promise,
    ({ last }) => `re ${said(last)}`,
  );
  const leaving = new AbortController();
  for (const text of ["one", "two"])
    await api.raw("POST", `/sessions/${id}/messages/stream`, { text }, {}, leaving.signal);
  leaving.abort();
  answer.resolve("re one");
  await until(async () => (await api.messages(id)).length === 4);
  expect((await api.messages(id)).map(({ content }) => content)).toEqual(["one", "re one", "two", "re two"]);
});

test("a used-up budget is a 429", async () => {
  const { serve, model } = installation({ env: { ATHENA_DAILY_USD: "1" } });
  const { api } = await serve();
  const id = await api.newSession();
  model.script({ text: "dear", cost: 1 });
  expect((await api.say(id, "one")).body.notices).toEqual([{ text: "$1.00 of the daily budget of $1.00 is used." }]);
  expect(await api.say(id, "two")).toMatchObject(refusal(429, "limit"));
});

test.each(["SIGINT", "SIGTERM"])("%s lets the turn in flight reply, then exits 0", async (signal) => {
  const { serve, model } = installation();
  const server = await serve();
  const answer = Promise.withResolvers();
  model.script(() => answer.promise);
  const turn = server.api.say(await server.api.newSession(), "go");
  await until(() => model.last);
  server.child.kill(signal);
  await until(
    () =>
      fetch(`${server.url}/health`, { keepalive: false }).then(
        () => false,
        () => true,
      ),
    "new connections to be refused",
  );
  answer.resolve("finished");
  expect((await turn).body.reply).toBe("finished");
  expect(await server.exited).toBe(0);
});

test("a second signal quits at once, and the next start finishes the turn", async () => {
  const { serve, model } = installation();
  const server = await serve();
  const id = await server.api.newSession();
  model.script(never);
  server.api.say(id, "go").catch(() => {});
  await until(() => model.last);
  server.child.kill("SIGINT");
  await until(() => server.stderr.includes("stopping"));
  expect(await server.kill("SIGINT")).toBe(130);
  const { api } = await serve();
  await until(async () => (await api.messages(id)).at(-1).content === "ok");
});

test("serve names a taken port, a bad address and a relative database", async () => {
  const { serve, run } = installation();
  const { url } = await serve();
  expect(await run(["serve", "--addr", new URL(url).host])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: cannot listen on .*\n$/),
  });
  expect((await run(["serve", "--addr", "8080"])).stderr).toContain("HOST:PORT");
  expect((await run(["serve"], { env: { ATHENA_DB: "agent.db" } })).stderr).toContain("absolute path");
});
