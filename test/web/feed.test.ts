import { expect, test } from "bun:test";
import * as v from "valibot";
import { defineTool } from "../../src/engine/tools/tool.ts";
import { startApp } from "../support/app.ts";
import { apiClient, events, installation } from "../support/binary.ts";
import { call, failure, never, said } from "../support/fake-model.ts";
import { pacedAnswer } from "../support/paced.ts";
import { until } from "../support/wait.ts";
import { startServer } from "./server.ts";

/** Reads a stream in the background. */
async function listen(api, path, headers) {
  const heard = [];
  const response = await api.raw("GET", path, undefined, headers);
  const ended = (async () => {
    for await (const event of events(response)) heard.push(event);
  })();
  const all = (name) => heard.filter(({ event }) => event === name).map(({ data }) => data);
  const reaches = (status) => until(() => all("state").at(-1)?.status === status, `the status ${status}`);
  return { heard, ended, all, reaches };
}

test("a turn in another process arrives row by row, each with its seq as its id", async () => {
  const { api, home, model, session } = await startServer();
  const bot = await startApp({ home, model, role: "telegram" });
  const feed = await listen(api, `/sessions/${session.id}/events`);
  model.script(call("add", { a: 1, b: 2 }), "It is three.");
  await bot.say("add them");
  await feed.reaches("ok");
  expect(feed.all("item")).toMatchObject([
    { type: "user", text: "add them" },
    { type: "assistant", calls: [{ name: "add" }] },
    { type: "tool", name: "add", text: "3", status: "ok" },
    { type: "assistant", text: "It is three." },
  ]);
  const items = feed.heard.filter(({ event }) => event === "item");
  expect(items.map(({ id }) => Number(id))).toEqual(items.map(({ data }) => data.seq));
});

test("Last-Event-ID resumes with exactly what was missed, and the words written so far", async () => {
  const { api, model, session, say, send, engine } = await startServer();
  const { run } = await say("one");
  const paced = pacedAnswer();
  model.script(paced.answer);
  send("two");
  paced.write("Half ");
  await until(() => engine.events.draft(session.id));
  const feed = await listen(api, `/sessions/${session.id}/events?from=0`, { "last-event-id": String(run.last_seq) });
  paced.write("whole");
  paced.end();
  await feed.reaches("ok");
  expect(feed.heard.map(({ event, data }) => [event, data.text ?? data.draft])).toEqual([
    ["item", "two"],
    ["state", "Half "],
    ["delta", "whole"],
    ["item", "Half whole"],
    ["state", ""],
  ]);
  expect((await api.get(`/sessions/${session.id}/events`, { "last-event-id": "x" })).status).toBe(400);
});

test("the pages of a long session, and a feed from its start, each give every row once", async () => {
  const { api, store, session } = await startServer();
  const texts = Array.from({ length: 1234 }, (_, index) => `row ${index}`);
  store.db.transaction(() => {
    for (const content of texts) {
      store.db.transaction((tx) => store.transcript.append(tx, session.id, null, { role: "assistant", content }));
      store.db.transaction((tx) =>
        store.transcript.append(tx, session.id, null, {
          role: "marker",
          type: "note",
          topic: "x",
          content: "for the model",
        }),
      );
    }
  });
  const paged = [];
  for (let before = 9999; before !== null; ) {
    const { body } = await api.get(`/sessions/${session.id}/timeline?limit=333&before=${before}`);
    expect(body.next).toBe(before === 9999 ? 2468 : null);
    paged.unshift(...body.items.map(({ text }) => text));
    before = body.older;
  }
  expect(paged).toEqual(texts);
  expect((await api.messages(session.id)).map(({ content }) => content)).toEqual(texts);
  const feed = await listen(api, `/sessions/${session.id}/events?from=0`);
  await feed.reaches("idle");
  expect(feed.all("item").map(({ text }) => text)).toEqual(texts);
});

test("an input joins the running turn, shows as waiting until then, and is taken once for one key", async () => {
  const { api, model, session, send, store } = await startServer();
  const paced = pacedAnswer();
  const released = Promise.withResolvers();
  model.script(() => released.promise, paced.answer);
  send("bench 80");
  await until(() => model.requests.length === 1);
  const feed = await listen(api, `/sessions/${session.id}/events`);
  const steer = () => api.post(`/sessions/${session.id}/inputs`, { text: "sorry, 82.5" }, { "idempotency-key": "k" });
  expect([(await steer()).status, (await steer()).status]).toEqual([202, 202]);
  await until(() => feed.all("state").at(-1)?.waiting.join() === "sorry, 82.5");
  released.resolve(call("now"));
  paced.write("Logged.");
  paced.end();
  await feed.reaches("ok");
  expect(said(model.last.last)).toBe("sorry, 82.5");
  expect(store.runs.turns(session.id, 9)).toHaveLength(1);
});

test("a reminder is plain text, and a task's result Markdown", async () => {
  const { api, engine, session } = await startServer();
  engine.delivery.post(session, { text: "2*3*4" });
  engine.delivery.post(session, { text: "**Done**", markdown: true });
  expect((await api.get(`/sessions/${session.id}/timeline`)).body.items).toMatchObject([
    { type: "notice", text: "2*3*4" },
    { type: "assistant", text: "**Done**" },
  ]);
});

test("a running job is in the state until it is stopped from anywhere", async () => {
  const wait = defineTool({ name: "wait", description: "Wait", schema: v.object({}), effect: "read", run: never });
  const { api, engine, session } = await startServer({ tools: [wait] });
  const job = engine.tasks.start({ parent: session, kind: "job", title: "Job", work: { tool: "wait", arguments: {} } });
  const feed = await listen(api, `/sessions/${session.id}/events`);
  engine.turns.stop(job.id);
  await until(() => feed.all("state").length === 2);
  expect(feed.all("state").map(({ jobs }) => jobs)).toEqual([[job.id], []]);
});

test("a failure, an undo and a deletion reach the feed", async () => {
  const { api, model, session, send } = await startServer();
  const feed = await listen(api, `/sessions/${session.id}/events`);
  model.script(failure(402, "Insufficient credits"));
  send("hi");
  await feed.reaches("error");
  expect(feed.all("state").at(-1).error).toContain("credit");
  await api.post(`/sessions/${session.id}/commands`, { text: "/undo" });
  await api.request("DELETE", `/sessions/${session.id}`);
  await feed.ended;
  expect(feed.all("item").at(-1).type).toBe("skipped");
  expect(feed.heard.at(-1)).toMatchObject({ event: "closed", data: { error: { code: "not_found" } } });
});

test("a user hears of activity in their own chats only, and cannot reach another's", async () => {
  const { api, url, engine, session, guest, store } = await startServer();
  const other = guest();
  const theirs = apiClient(url, { authorization: `Bearer ${store.tokens.issue(other.user, "").token}` });
  const [ours, heardByThem] = [await listen(api, "/events"), await listen(theirs, "/events")];
  engine.delivery.post(session, { text: "Time to stretch" });
  await other.say("hi");
  await until(() => ours.heard.length > 0 && heardByThem.heard.length > 0);
  expect(ours.all("activity")).toEqual([{ session_id: session.id, name: "default", text: "Time to stretch" }]);
  expect(heardByThem.all("activity")).toEqual([{ session_id: other.session.id, name: "default" }]);
  for (const part of ["events", "timeline"])
    expect((await theirs.get(`/sessions/${session.id}/${part}`)).status).toBe(404);
  expect((await theirs.post(`/sessions/${session.id}/inputs`, { text: "hi" })).status).toBe(404);
});

test("open feeds do not hold up a shutdown", async () => {
  const server = await installation().serve();
  const id = await server.api.newSession();
  const feeds = [await listen(server.api, `/sessions/${id}/events`), await listen(server.api, "/events")];
  expect(await server.kill("SIGTERM")).toBe(0);
  await Promise.all(feeds.map(({ ended }) => ended));
});

test("a stopped turn and a failed one stay in the timeline, with the words shown, and the model is told", async () => {
  const { api, model, session } = await startServer();
  const feed = await listen(api, `/sessions/${session.id}/events`);
  const paced = pacedAnswer();
  model.script(paced.answer, failure(402, "Insufficient credits"));
  const stopped = api.say(session.id, "tell a story");
  paced.write("Once upon a time there was");
  await until(() => feed.all("delta").length > 0);
  await api.post(`/sessions/${session.id}/stop`);
  expect((await stopped).body.reply).toBe("");
  await api.say(session.id, "again");
  await api.say(session.id, "what happened?");
  const { items } = (await api.get(`/sessions/${session.id}/timeline`)).body;
  expect(items.filter(({ type }) => type === "ending")).toMatchObject([
    { status: "stopped", error: null, text: expect.stringContaining("Once upon a time") },
    { status: "error", error: expect.stringContaining("credit"), text: "" },
  ]);
  expect(model.last.text).toMatch(/stopped that turn.*Once upon a time.*again.*turn failed.*what happened/s);
});
