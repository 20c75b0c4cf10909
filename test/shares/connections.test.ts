import { expect, test } from "bun:test";
import { rawRequest } from "../faults/outages.ts";
import { gauges } from "../faults/soak.ts";
import { events } from "../support/binary.ts";
import { until } from "../support/wait.ts";
import { clientOf, GUEST, leaveUnread, withLongSession } from "./greedy.ts";

test("120 unread event streams of a 9 MB session hold little memory, and one that is read late gets every row", async () => {
  const { server, guest, id, rows } = await withLongSession();
  const before = gauges(server).megabytes;
  const path = `/sessions/${id}/events?from=0`;
  const late = await guest.raw("GET", path);
  const { statuses } = await leaveUnread(server, 120, path);
  expect(statuses[200]).toBeWithin(32, 64);
  expect(statuses[200] + statuses[429]).toBe(120);
  const seqs = [];
  for await (const { event, data } of events(late)) {
    if (event === "state") break;
    seqs.push(data.seq);
  }
  expect(seqs).toEqual([...Array(rows).keys()]);
  expect(gauges(server).megabytes - before).toBeLessThan(200);
});

test("a guest's unread answers stop at their share, which they get back by leaving", async () => {
  const { server, guest, id, rows } = await withLongSession();
  const { statuses, leave } = await leaveUnread(server, 120, `/sessions/${id}/messages`);
  expect(statuses).toEqual({ 200: 8, 429: 112 });
  expect((await guest.get("/sessions")).body.error.message).toMatch(/unread answers are at their limit of \d+ MB/);
  const other = clientOf(server, "other");
  for (const api of [server.api, other]) expect((await api.say(await api.newSession(), "hi")).body.reply).toBe("ok");
  leave();
  await until(async () => (await guest.get("/sessions")).status === 200);
  for (let read = 0; read < 10; read++) expect(await guest.messages(id)).toHaveLength(rows);
});

test("so do a guest's uploads that never finish", async () => {
  const { server, guest, id } = await withLongSession({ rows: 0 });
  const uploads = Array.from({ length: 3 }, () =>
    rawRequest(server, "POST", `/sessions/${id}/inputs`, undefined, { user: GUEST, length: 29 * 2 ** 20 }),
  );
  await until(async () => (await guest.get("/sessions")).status === 429);
  expect((await server.api.get("/sessions")).status).toBe(200);
  for (const socket of uploads) socket.destroy();
  await until(async () => (await guest.get("/sessions")).status === 200);
});
