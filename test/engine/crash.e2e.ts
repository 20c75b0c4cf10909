import { expect, test } from "bun:test";
import { mortalInstallation } from "../support/crashes.ts";
import { seeded, until } from "../support/wait.ts";

const keyed = (tag) => ({ "idempotency-key": tag });

test.each(["before", "after"])(
  "a turn survives SIGKILL just %s each of its commits",
  async (when) => {
    const { serve, run, expectIntact } = mortalInstallation();
    const tags = [];
    for (let commit = 1, finished = false; !finished; commit++) {
      const tag = `turn-${commit}`;
      const id = (await run(["sessions", "new", tag])).stdout.trim().split("\t")[1];
      const doomed = await serve({ env: { DIE_AT: `commit:${when}:${commit}` } }).catch(() => undefined);
      finished = (await doomed?.api.say(id, tag, keyed(tag)).catch(() => undefined))?.status === 200;
      await doomed?.kill();
      const heir = await serve();
      expect((await heir.api.say(id, tag, keyed(tag))).body.reply).toBe(`done ${tag}`);
      await heir.kill();
      tags.push(tag);
    }
    expect(tags.length).toBeGreaterThanOrEqual(12);
    expect(expectIntact(tags).unknown).toBeGreaterThanOrEqual(2);
  },
  120_000,
);

test("under load and random kills, every acknowledged message is answered without being sent again", async () => {
  const random = seeded(7);
  const { serve, query, settled, expectIntact } = mortalInstallation();
  let server = await serve();
  const sessions = await Promise.all(Array.from({ length: 8 }, () => server.api.newSession()));
  const acknowledged = [];
  let sent = 0;
  for (let kills = 0; kills < 15; kills++) {
    const { api } = server;
    const load = sessions.map(async (id) => {
      for (;;) {
        const tag = `turn-${sent++}`;
        const stream = await api.stream(id, tag);
        acknowledged.push(tag);
        await Array.fromAsync(stream);
      }
    });
    const ended = Promise.allSettled(load);
    // Each life makes some progress, or its runs would rightly be given up as hopeless.
    const enough = acknowledged.length + sessions.length * 2;
    await until(() => acknowledged.length >= enough);
    await Bun.sleep(random() * 20);
    await server.kill();
    await ended;
    server = await serve();
  }
  await settled();
  const stored = query("SELECT content FROM messages WHERE role = 'user'").map(({ content }) => content);
  expect(acknowledged.filter((tag) => !stored.includes(tag))).toEqual([]);
  expect(query("SELECT DISTINCT status FROM runs")).toEqual([{ status: "ok" }]);
  expect(query("SELECT count(*) AS adopted FROM runs WHERE epoch > 0")[0].adopted).toBeGreaterThan(10);
  expectIntact(stored);
}, 120_000);
