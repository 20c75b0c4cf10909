import { expect, test } from "bun:test";
import { Undeliverable } from "../../src/engine/delivery/courier.ts";
import { manualClock, startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { defer } from "../support/cleanup.ts";
import { call, never, said } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

test("a living process adopts a killed one's run and its queue, in order", async () => {
  const { serve, model } = installation();
  const [doomed, survivor] = [await serve(), await serve()];
  const id = await doomed.api.newSession();
  model.script(never);
  model.fallback = ({ last }) => `re ${said(last)}`;
  for (const text of ["one", "two"]) await doomed.api.stream(id, text);
  await until(() => model.last);
  const third = await survivor.api.stream(id, "three");
  await doomed.kill();
  expect((await Array.fromAsync(third)).at(-1).data.reply).toBe("re three");
  expect((await survivor.api.messages(id)).map(({ content }) => content)).toEqual([
    "one",
    "re one",
    "two",
    "re two",
    "three",
    "re three",
  ]);
});

test("a suspended process is not taken for dead, and once stopped its late reply is refused", async () => {
  const { serve, model, query } = installation();
  const suspended = await serve();
  const id = await suspended.api.newSession();
  const answer = Promise.withResolvers();
  model.script(() => answer.promise);
  const turn = suspended.api.say(id, "one");
  await until(() => model.last);
  suspended.child.kill("SIGSTOP");
  answer.resolve("too late");
  const { api } = await serve();
  expect(query("SELECT epoch FROM runs")).toEqual([{ epoch: 0 }]);
  await api.post(`/sessions/${id}/stop`);
  await api.say(id, "two");
  suspended.child.kill("SIGCONT");
  expect((await turn).body.run.status).toBe("stopped");
  expect((await api.messages(id)).map(({ content }) => content)).toEqual(["one", "two", "ok"]);
});

async function interrupted(clock) {
  const app = await startApp({ clock });
  app.model.script(call("now"));
  app.model.fallback = never;
  app.send("go");
  await until(() => app.model.requests.length === 2);
  await app.close();
  return { home: app.home, model: app.model, clock };
}

const closingWords = (app) => until(() => app.entries().find(({ host }) => host)?.content);

test("a run dead for over an hour is closed, and the user is told", async () => {
  const left = await interrupted(manualClock());
  left.clock.advance(3_600_001);
  const app = await startApp(left);
  expect(await closingWords(app)).toMatch(/down for over an hour\. Done: now\. Send \/retry/);
  expect(left.model.requests).toHaveLength(2);
});

test("a run adopted three times without progress is closed, and its session goes on", async () => {
  const left = await interrupted(manualClock());
  for (const requests of [3, 4, 5]) {
    const adopter = await startApp(left);
    await until(() => left.model.requests.length === requests);
    await adopter.close();
  }
  const app = await startApp(left);
  expect(await closingWords(app)).toContain("each time it tried to resume");
  left.model.fallback = "alive";
  expect((await app.say("hello")).reply).toBe("alive");
});

test("the outbox keeps each chat's order through failures, parks a refusal, and holds up no other chat", async () => {
  const { engine, store, say } = await startApp();
  const to = (address) => ({ channel: "post", address });
  for (const [address, text] of [
    ["slow", "1"],
    ["slow", "refused"],
    ["slow", "2"],
  ])
    engine.delivery.push(to(address), { kind: "notice", text });
  const sent = [];
  const courier = engine.delivery.courier({
    channel: "post",
    async send({ address, output }) {
      if (output.text === "refused") throw new Undeliverable("blocked");
      if (address === "slow" && sent.length === 0) throw new Error("outage");
      sent.push(`${address}:${output.text}`);
    },
  });
  defer(() => courier.close());
  await say("hi", { origin: { transport: "post", replyTo: to("quick") } });
  await until(() => store.outbox.addresses("post").length === 0);
  expect(sent).toEqual(["quick:ok", "slow:1", "slow:2"]);
  expect(store.db.all("SELECT parked FROM outbox")).toEqual([{ parked: "blocked" }]);
});

test("a repeated key learns of a stop whose news never arrived", async () => {
  const { model, send, engine, store, session } = await startApp();
  model.script(never);
  const receipt = send("hi", { key: "once" });
  await until(() => model.requests.length === 1);
  store.runs.end(store.runs.live(session.id).id, "stopped");
  for (const each of [receipt, send("hi", { key: "once" })])
    expect((await engine.turns.follow(each)).run.status).toBe("stopped");
});
