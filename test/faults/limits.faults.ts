import { expect, test } from "bun:test";
import { startApp } from "../support/app.ts";
import { never } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

test("files that wait for their turns are bounded for each user", async () => {
  const { send, guest, store, engine, session, model } = await startApp();
  model.fallback = never;
  const attachments = [{ name: "a.bin", mime: "application/octet-stream", bytes: new Uint8Array(1) }];
  send("first", { attachments });
  store.db.run("UPDATE blobs SET bytes = zeroblob(?)", 200 * 2 ** 20);
  expect(() => send("second", { attachments })).toThrow("200 MB of your files");
  guest().send("mine", { attachments });
  engine.turns.stop(session.id);
  send("second", { attachments });
});

test("past 2,000 running turns, a message is refused until one ends", async () => {
  const { as, user, send, store, engine, model } = await startApp();
  model.fallback = never;
  const running = store.db.transaction(() =>
    Array.from({ length: 2000 }, (_, index) => as(user, `s${index}`).send("hi")),
  );
  expect(() => send("one too many")).toThrow("2000 of your turns are already running");
  engine.turns.stop(running[0].sessionId);
  await until(() => Promise.try(send, "now").catch(() => undefined));
});
