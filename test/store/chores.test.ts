import { expect, test } from "bun:test";
import { startApp } from "../support/app.ts";

/** Takes `steps` slices, and notes each in `log`. */
function chore(name, steps, log) {
  let left = steps;
  return { isDue: () => left > 0, step: () => (left--, log.push(name)), isBulky: true };
}

test("chores take turns, and others are served after every slice, however many there are", async () => {
  const { chores } = (await startApp()).store;
  const log = [];
  const serving = (name, steps) => {
    const { step, ...rest } = chore(name, steps, log);
    return chores.finish([{ ...rest, step: () => (step(), setImmediate(() => log.push("served"))) }]);
  };
  await Promise.all([serving("long", 4), serving("a", 2), serving("b", 1)]);
  await new Promise(setImmediate);
  expect(log).toEqual(["long", "a", "b", "long", "a", "long", "long"].flatMap((name) => [name, "served"]));
});

test("a chore that fails is undone, and the others go on", async () => {
  const { chores, db } = (await startApp()).store;
  const log = [];
  const step = () => {
    db.run("INSERT INTO deleted_blobs VALUES ('half done')");
    throw new Error("broken");
  };
  const ends = await Promise.allSettled([
    chores.finish([{ isDue: () => true, step }]),
    chores.finish([chore("other", 2, log)]),
  ]);
  expect(ends).toMatchObject([{ reason: { message: "broken" } }, { status: "fulfilled" }]);
  expect([log, db.all("SELECT id FROM deleted_blobs")]).toEqual([["other", "other"], []]);
});

test("closing refuses what is left of a chore", async () => {
  const app = await startApp();
  const ending = app.store.chores.finish([chore("endless", Infinity, [])]).catch(({ message }) => message);
  await app.close();
  expect(await ending).toBe("Athena is shutting down");
});
