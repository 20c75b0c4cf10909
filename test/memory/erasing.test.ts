// Deleting and forgetting when there is more of it than one transaction takes.
import { expect, test } from "bun:test";
import { usageOf } from "../../src/store/usage.ts";
import { startApp } from "../support/app.ts";
import { never } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";
import { callRoute, onDisk, searchAs, seed } from "./support.ts";

const lines = (count, words) => Array.from({ length: count }, (_, index) => `${words} number${index}`);
const found = async (app, query) => (await searchAs(app, app.user, query)).map(({ text }) => text);

/** The rows of a deletion as a crash just after its commit leaves them. */
const deleteAndDie = (app, session) => app.store.sessions.delete(session.id);

test("a long session is gone at once, and then leaves the file while others carry on", async () => {
  const app = await startApp();
  const second = await startApp({ home: app.home, model: app.model });
  seed(app, app.user, "kept", lines(3000, "a kept quince"));
  const doomed = seed(app, app.user, "doomed", lines(4000, "all that I know about xylophobia"));
  await found(app, "xylophobia");
  app.deletion.session(app.user, doomed.id);
  expect(app.store.sessions.list(app.user).map(({ name }) => name)).toEqual(["default", "kept"]);
  let added = 0;
  await until(async () => {
    seed(second, app.user, "doomed", [`fresh${++added}x`]);
    expect(await found(second, `fresh${added}x xylophobia`)).toEqual([`fresh${added}x`]);
    return !onDisk(app.home).includes("lophobi");
  });
  expect((await found(app, "number2999"))[0]).toBe("a kept quince number2999");
  app.store.db.run("INSERT INTO search_index (search_index) VALUES ('integrity-check')");

  const small = seed(app, app.user, "small", ["about zymurgy"]);
  await found(app, "zymurgy");
  app.deletion.session(app.user, small.id);
  await until(() => !onDisk(app.home).includes("ymurg"));
});

test("what a crash leaves of a deleted session never runs, counts or is found, and the next process erases it", async () => {
  const app = await startApp();
  const doomed = app.as(app.user, "doomed");
  await doomed.say("about xylophobia");
  const file = { name: "a.txt", mime: "text/plain", bytes: Buffer.from("my xylophobia") };
  for (let sent = 0; sent < 3; sent++) app.store.blobs.addForUser(doomed.session.id, file);
  app.model.script(never);
  doomed.send("running");
  doomed.send("waiting");
  await until(() => app.model.requests.length === 2);
  deleteAndDie(app, doomed.session);
  expect(app.store.inbox.busySessions()).toEqual([]);
  expect(usageOf(app.store.db, app.user.id)).toEqual([]);
  expect(await found(app, "xylophobia")).toEqual([]);
  expect(onDisk(app.home)).toContain("xylophobia");
  await startApp({ home: app.home, model: app.model, background: true });
  await until(() => !onDisk(app.home).includes("lophobi"));
});

test("a long paste with no spaces is found at each end, and erased whole", async () => {
  const app = await startApp();
  const filler = Array.from({ length: 5000 }, (_, index) => String.fromCodePoint(0x4e00 + ((index * 7) % 2000))).join(
    "",
  );
  const paste = seed(app, app.user, "paste", [`麒麟${filler}鸚鵡`]);
  for (const word of ["麒麟", "鸚鵡"]) expect(await found(app, word)).toEqual([expect.stringContaining(word)]);
  app.deletion.session(app.user, paste.id);
  await app.close();
  expect(onDisk(app.home)).not.toContain(Buffer.from("鵡").toString("latin1"));
});

test("one user's turn does not wait for another's fact to be erased, and that user's own does", async () => {
  const app = await startApp();
  await app.use("memory_save", { text: "Has xylophobia" });
  app.store.db.run(
    "INSERT INTO forgotten_facts (id, user_id, wordings, before_id) SELECT id, user_id, json_array(text), 1e9 FROM facts",
  );
  app.store.db.run("DELETE FROM facts");
  const pendingAtCall = [];
  app.model.fallback = () => (pendingAtCall.push(app.store.db.all("SELECT 1 FROM forgotten_facts").length), "ok");
  await app.guest().say("hello");
  await app.say("hello");
  expect(pendingAtCall).toEqual([1, 0]);
});

test("a fact is erased from each of many sessions, and from deep inside a long one", async () => {
  const app = await startApp();
  seed(app, app.user, "default", lines(2500, "chatter"));
  await app.use("memory_save", { text: "placeholder" });
  app.store.db.run("UPDATE facts SET text = 'Has xylophobia'");
  for (const name of ["a", "b", "c"]) await app.as(app.user, name).say("hello");
  await app.use("memory_update", { id: 1, text: "Is cured" });
  expect(onDisk(app.home)).toContain("xylophobia");
  await callRoute(app, app.user, "DELETE", "/memory/:id", { params: { id: 1 } });
  await until(() => !onDisk(app.home).includes("lophobi"));
});
