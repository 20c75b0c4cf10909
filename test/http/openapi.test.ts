import { expect, test } from "bun:test";
import Ajv from "ajv/dist/2020";
import { signInLink } from "../../src/channels/web/link.ts";
import { SignIns } from "../../src/features/browser/sign-ins.ts";
import { Links } from "../../src/features/secrets/links.ts";
import { call, never } from "../support/fake-model.ts";
import { keepDiary } from "../web/diary.ts";
import { startServer } from "../web/server.ts";

/** These answer only while a sandbox runs a browser or a coding job. */
const OUT_OF_REACH = /^\w+ \/(browser\/|jobs\/\{id\})/;

/** So that a field which the document leaves out fails too. */
function closed(schema) {
  const close = (_, node) =>
    node?.type === "object" && node.properties ? { additionalProperties: false, ...node } : node;
  return JSON.parse(JSON.stringify(schema), close);
}

test("every route answers as the OpenAPI document says", async () => {
  const server = await startServer();
  const { api, url, use, store, session, user, model } = server;
  const { paths, components } = (await api.get("/openapi.json")).body;
  const operations = new Map(
    Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => [`${method.toUpperCase()} ${path}`, operation]),
    ),
  );
  const ajv = new Ajv({ strict: false, allErrors: true });
  const faults = (schema, value) => (ajv.validate(closed(schema), value) ? null : ajv.errors);
  const unasked = new Set(operations.keys());

  async function ask(name, { id, query = "", body } = {}) {
    const [method, path] = name.split(" ");
    const response = await api.raw(method, path.replace(/\{\w+\}/, id) + query, body, { origin: url });
    const { responses } = operations.get(name);
    unasked.delete(name);
    expect(response.ok, `${name}: ${response.status}`).toBe(true);
    expect(Object.keys(responses), name).toContain(response.status === 204 ? "204" : "2XX");
    if (response.status === 204) return undefined;
    const [type] = response.headers.get("content-type").split(";");
    expect(Object.keys(responses["2XX"].content), name).toContain(type);
    if (type !== "application/json") return response.body.cancel();
    const answer = await response.json();
    expect(faults(responses["2XX"].content[type].schema, answer), name).toBeNull();
    return answer;
  }

  /** An empty list would pass any schema. */
  async function listed(name, options) {
    const lists = Object.values(await ask(name, options)).filter(Array.isArray);
    expect(lists[0], name).not.toBeEmpty();
    return lists[0];
  }

  await keepDiary(server);
  await use("memory_save", { text: "Allergic to walnuts" });
  await use("reminder_create", { text: "Look at the news", kind: "agent_task", repeat: "daily", time: "15:00" });
  store.db.transaction((tx) => new SignIns(store.db, server.clock).save(tx, user.id, "a.test", new Uint8Array(1)));

  const { id } = await ask("POST /sessions", { body: { name: "notes" } });
  const say = (text) => ({ id, body: { text } });
  await ask("PATCH /sessions/{id}", { id, body: { name: "diary" } });
  model.script(call("calorie_export", {}), "Sent.");
  const { files } = await ask("POST /sessions/{id}/messages", say("Export my calories and walnuts."));
  await ask("GET /files/{id}", { id: files[0].id });
  model.script(call("skill_create", { name: "packing", description: "Pack a bag", body: "Roll it." }));
  expect((await ask("POST /sessions/{id}/messages", say("Make a skill."))).approvals).toHaveLength(1);
  for (const card of await listed("GET /approvals")) {
    await ask("POST /approvals/{id}", { id: card.id, body: { approve: true } });
    await ask("GET /approvals/{id}", { id: card.id });
  }
  await ask("POST /sessions/{id}/messages/stream", say("Hello."));
  await ask("POST /sessions/{id}/inputs", { id, body: { text: "See.", files: [{ name: "a.txt", data: btoa("a") }] } });
  await server.runner.idle();
  await ask("POST /sessions/{id}/stop", { id });
  await ask("POST /sessions/{id}/commands", say("/new other"));
  await ask("POST /v1/chat/completions", { body: { messages: [{ role: "user", content: "Hello." }] } });
  await ask("POST /login", { body: { code: signInLink(server, user, url).split("/").at(-1) } });
  await ask("POST /logout");
  await ask("GET /v1/models/{id}", { id: "athena" });
  await listed("GET /search", { query: "?q=walnuts" });
  await listed("GET /workouts/progress", { query: "?exercise=Bench press" });
  for (const part of ["messages", "timeline"]) await listed(`GET /sessions/{id}/${part}`, { id });
  for (const path of "sessions commands usage spend v1/models calories/days workouts/lifts workouts/rowing".split(" "))
    await listed(`GET /${path}`);
  for (const path of "health version openapi.json me events calories/export.csv workouts/export.csv".split(" "))
    await ask(`GET /${path}`);
  await ask("GET /sessions/{id}/events", { id });

  const secret = { name: "KEY", hosts: ["a.test"], value: "0123456789" };
  const code = new Links(store.db, server.clock).add(user.id, secret);
  await ask("POST /secrets", { body: secret });
  await ask("POST /secret-links/read", { body: { code } });
  await ask("POST /secret-links/answer", { body: { code, value: secret.value } });

  const [reminder] = await listed("GET /reminders");
  for (const verb of ["pause", "resume", "run"]) await ask(`POST /reminders/{id}/${verb}`, { id: reminder.id });
  await server.runner.idle();
  model.script(never);
  server.tasks.start({ parent: session, kind: "task", title: "Research", work: { prompt: "Go on" } });
  await ask("POST /tasks/{id}/stop", { id: (await listed("GET /tasks"))[0].id });
  for (const [list, key] of Object.entries({
    reminders: "id",
    memory: "id",
    tokens: "id",
    skills: "name",
    secrets: "name",
    "sign-ins": "site",
  }))
    await ask(`DELETE /${list}/{${key}}`, { id: (await listed(`GET /${list}`))[0][key] });
  await ask("DELETE /sessions/{id}", { id });

  expect([...unasked].filter((name) => !OUT_OF_REACH.test(name))).toEqual([]);
  for (const name of unasked) expect(operations.get(name).responses, name).toContainKey("2XX");
  const { schema } = components.responses.Error.content["application/json"];
  expect(faults(schema, (await api.get("/nowhere")).body)).toBeNull();
});
