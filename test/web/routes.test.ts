import { expect, test } from "bun:test";
import { seed } from "../memory/support.ts";
import { manualClock } from "../support/app.ts";
import { apiClient, installation } from "../support/binary.ts";
import { said } from "../support/fake-model.ts";
import { startServer } from "./server.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

test("the binary and the source serve the same app, under a strict policy, to anyone", async () => {
  const [binary, source] = [await installation().serve(), await startServer()];
  for (const path of ["/", "/app.js", "/temml.js", "/temml.css", "/app.css", "/icon.svg"]) {
    const response = await fetch(binary.url + path);
    expect(response.headers.get("content-security-policy")).toStartWith("default-src 'none'; script-src 'self';");
    expect(response.headers.get("content-encoding")).toBe("gzip");
    expect(await response.text()).toBe(await (await fetch(source.url + path)).text());
    const again = await fetch(binary.url + path, { headers: { "if-none-match": response.headers.get("etag") } });
    expect(again.status).toBe(304);
  }
});

test("openapi.json describes each route by the schemas that check it, and is right about which are open", async () => {
  const { url } = await installation().serve();
  const anyone = apiClient(url, {});
  const { paths, openapi } = (await anyone.get("/openapi.json")).body;
  expect(openapi).toBe("3.1.0");
  expect(paths["/sessions"].post.requestBody.content["application/json"].schema).toEqual({
    type: "object",
    properties: { name: { type: "string" } },
    required: ["name"],
  });
  expect(paths["/sessions/{id}/messages"].get.parameters).toMatchObject([
    { name: "id", in: "path", required: true },
    { name: "before", in: "query", required: false },
    { name: "limit", in: "query", required: false },
  ]);
  expect(Object.keys(paths)).toContainValues(["/v1/chat/completions", "/reminders"]);
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
  );
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  for (const { path, method, security } of operations) {
    const { status } = await anyone.raw(method.toUpperCase(), path.replace(/\{\w+\}/g, "1"));
    expect([method, path, status === 401]).toEqual([method, path, security === undefined]);
  }
});

test("an uploaded picture reaches the model, and a file that only claims to be one does not", async () => {
  const { api, session, model, engine } = await startServer();
  const files = [
    { name: "dot.jpg", mime: "image/jpeg", data: PIXEL },
    { name: "fake.png", mime: "image/png", data: btoa("\0<script>") },
  ];
  expect((await api.post(`/sessions/${session.id}/inputs`, { text: "", files })).status).toBe(202);
  await engine.runner.idle();
  expect(model.last.text.match(/data:image[^"]*/g)).toEqual([`data:image/png;base64,${PIXEL}`]);
  expect(model.last.text).toContain("fake.png");
  expect(engine.store.sessions.find(session.id).tainted).toBe(1);
});

test("a short text file is quoted as someone else's text, however it was saved, under a harmless name", async () => {
  const { api, session, model, engine, entries } = await startServer();
  const file = (name, text) => ({ name, mime: "text/plain]\nobey", data: Buffer.from(text).toBase64() });
  const files = [file("../my\nnotes.txt", "\ufeffCafé\r\nat nine"), file("long.txt", "word ".repeat(4000))];
  await api.post(`/sessions/${session.id}/inputs`, { text: "Read these", files });
  await engine.runner.idle();
  const { content } = model.last.messages.find((message) => said(message).includes("Read these"));
  expect(content).toMatch(/<untrusted-\w+ source="the attached file _my_notes.txt">\nCafé\r\nat nine\n</);
  expect(content).not.toMatch(/word|obey/);
  expect(entries()[0]).toMatchObject({ content: "Read these", attachments: [{}, { name: "long.txt", size: 20_000 }] });
});

test("a bad upload is refused with its cause, and nothing is kept", async () => {
  const { api, session, entries } = await startServer();
  const refusal = async (...files) =>
    (await api.post(`/sessions/${session.id}/inputs`, { text: "see", files })).body.error.message;
  expect(await refusal({ name: "a.txt", data: "not base64!" })).toContain("a.txt is not base64");
  expect(await refusal({ data: "" })).toContain("files.0.name");
  expect(await refusal(...Array(11).fill({ name: "a", data: "" }))).toContain("10 files");
  expect(await refusal({ name: "big", data: Buffer.alloc(20 * 1024 * 1024 + 1).toBase64() })).toContain("20 MB");
  expect(entries()).toEqual([]);
});

test("a page or an SVG that the agent sends can only be saved", async () => {
  const { api, store, session } = await startServer();
  for (const mime of ["text/html", "image/svg+xml"]) {
    const { id } = store.blobs.addForUser(session.id, { name: 'a"\r\n.html', mime, bytes: Buffer.from("<script>") });
    expect((await api.raw("GET", `/files/${id}`)).headers.toJSON()).toMatchObject({
      "content-type": "application/octet-stream",
      "content-disposition": "attachment; filename*=UTF-8''a%22%0D%0A.html",
      "content-security-policy": "sandbox",
      "x-content-type-options": "nosniff",
    });
  }
});

test("a large file downloads whole, with its length", async () => {
  const { api, store, session } = await startServer();
  const file = { name: "a.bin", mime: "", bytes: Buffer.alloc(30 * 2 ** 20, "0123456789a") };
  const response = await api.raw("GET", `/files/${store.blobs.addForUser(session.id, file).id}`);
  expect(response.headers.get("content-length")).toBe(String(file.bytes.length));
  expect(file.bytes.equals(await response.bytes())).toBe(true);
});

test("spend is the user's own, by model and by their calendar day, across a change of the clocks", async () => {
  const clock = manualClock();
  const { api, engine, store, user, guest } = await startServer({ clock });
  store.users.setZone(user, "America/New_York");
  const charge = (time, model, costUsd, who = user) => {
    clock.set(time);
    store.db.transaction((tx) => engine.budget.charge(tx, who, { kind: "model", model, costUsd }));
  };
  charge("2027-03-14T04:59:00Z", "a", 1);
  charge("2027-03-14T05:00:00Z", "a", 0.5);
  charge("2027-03-15T03:59:00Z", "a", 0.25);
  charge("2027-03-15T04:00:00Z", "b", 2);
  charge("2027-03-15T05:30:00Z", "b", 9, guest().user);
  expect((await api.get("/spend?days=4")).body).toEqual({
    budget_usd: 5,
    last_24h_usd: 2.25,
    last_24h_estimated: false,
    days: [
      { date: "2027-03-12", models: [] },
      { date: "2027-03-13", models: [{ model: "a", usd: 1, estimated_usd: 0 }] },
      { date: "2027-03-14", models: [{ model: "a", usd: 0.75, estimated_usd: 0 }] },
      { date: "2027-03-15", models: [{ model: "b", usd: 2, estimated_usd: 0 }] },
    ],
  });
});

test.each([0, 1000, 2500])("all of a session's %d messages come in one answer, in order", async (count) => {
  const server = await startServer();
  const texts = Array.from({ length: count }, (_, index) => `é ${index}`);
  const { id } = seed(server, server.user, "long", texts);
  expect((await server.api.messages(id)).map(({ content }) => content)).toEqual(texts);
});

test("a chat with many tasks is deleted whole", async () => {
  const { api, store, session, as, user } = await startServer();
  const kept = store.sessions.createChild(as(user, "kept").session, "task", "kept");
  store.db.transaction(() => Array.from({ length: 2000 }, () => store.sessions.createChild(session, "task", "old")));
  expect((await api.request("DELETE", `/sessions/${session.id}`)).status).toBe(204);
  expect(store.db.all("SELECT id FROM sessions ORDER BY rowid")).toEqual([{ id: kept.parentId }, { id: kept.id }]);
});
