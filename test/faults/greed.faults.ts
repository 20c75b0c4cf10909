// Guests take all that they can, while the owner keeps talking to a server that is killed if it outgrows a cap.
import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { clientOf, leaveUnread, longSession } from "../shares/greedy.ts";
import { installation } from "../support/binary.ts";
import { defer } from "../support/cleanup.ts";
import { call, said } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";
import { gauges } from "./soak.ts";

const CAP_MEGABYTES = 700;
const GUESTS = ["a", "b", "c", "d", "e", "f"];

/** `greed` gets the installation, its server and the guests' clients. `answer` is the model's to all but the owner. */
async function besideTheOwner({ env, answer = "ok" }, greed) {
  const athena = installation({ env });
  athena.model.fallback = ({ last }) => (said(last) === "mine" ? "yours" : answer);
  const server = await athena.serve();
  let peak = 0;
  const cap = setInterval(() => {
    peak = Math.max(peak, gauges(server).megabytes);
    if (peak <= CAP_MEGABYTES) return;
    console.error(`the server reached ${peak} MB`);
    clearInterval(cap);
    void server.kill();
  }, 20);
  defer(() => clearInterval(cap));
  const isOver = new AbortController();
  const talk = async () => {
    let turns = 0;
    for (let isLast = false; !isLast; turns++) {
      isLast = isOver.signal.aborted;
      expect((await server.api.say(await server.api.newSession(), "mine")).body.reply).toBe("yours");
      await Bun.sleep(100);
    }
    return turns;
  };
  const guests = GUESTS.map((name) => clientOf(server, name));
  const [ownerTurns] = await Promise.all([talk(), greed(athena, server, guests).finally(() => isOver.abort())]);
  clearInterval(cap);
  console.log({ ownerTurns, peakMegabytes: Math.round(peak) });
}

/** Each guest sends `count` messages without waiting for their turns. Gives the answers. */
async function flood(guests, count, files) {
  const send = async (api) => {
    const answers = [];
    for (let sent = 0; sent < count; sent++)
      answers.push(await api.post(`/sessions/${await api.newSession()}/inputs`, { text: "more", files }));
    return answers;
  };
  return (await Promise.all(guests.map(send))).flat();
}

/** Every message that was accepted has had its turn, and every other was refused in these words. */
async function expectSettled({ query }, answers, words) {
  const refusals = answers.filter(({ status }) => status !== 202);
  expect(refusals.filter(({ status, body }) => status !== 429 || !words.test(body.error.message))).toEqual([]);
  const turns = () =>
    query("SELECT status FROM runs JOIN sessions ON sessions.id = session_id WHERE user_id > 1 AND purpose = 'turn'");
  await until(() => Bun.sleep(200).then(() => turns().every(({ status }) => status !== "running")), "turns", 60_000);
  expect(turns()).toHaveLength(answers.length - refusals.length);
  return { refused: refusals.length, ...Object.groupBy(turns(), ({ status }) => status) };
}

test("six guests start 600 slow turns each at $0.10, and pass their $15 by no more than their calls in flight", () => {
  const slow = Promise.withResolvers();
  return besideTheOwner({ answer: () => slow.promise }, async (athena, _server, guests) => {
    const answers = await flood(guests, 600);
    slow.resolve({ text: "dear", cost: 0.1 });
    const { ok, limit, error, refused } = await expectSettled(athena, answers, /of your turns are already running/);
    expect(ok.length).toBeWithin(150, 150 + 128);
    expect([limit.length > 0, refused > 0, error]).toEqual([true, true, undefined]);
  });
});

test("six guests send 40 messages of ten 1 MB files each, and store no more than their caps", () =>
  besideTheOwner({ env: { ATHENA_USER_FILES_MB: "50" } }, async (athena, _server, guests) => {
    const data = Buffer.from(randomBytes(2 ** 19).toHex()).toBase64();
    const files = Array.from({ length: 10 }, (_, index) => ({ name: `${index}.txt`, data }));
    const { ok } = await expectSettled(athena, await flood(guests, 40, files), /limit of \d+ MB/);
    expect(ok).toHaveLength(5 * guests.length);
    expect(athena.query("SELECT total(length(bytes)) / 1048576 AS mb FROM blobs")).toEqual([
      { mb: 50 * guests.length },
    ]);
  }));

test("six guests leave 120 streams and 120 answers of 9 MB unread each, ten times over", () =>
  besideTheOwner({}, async (athena, server, guests) => {
    const sessions = [];
    for (const api of guests) sessions.push(await longSession(athena, api, 90));
    for (let round = 0; round < 10; round++) {
      const unread = [];
      for (const path of round % 2 ? ["messages", "events?from=0"] : ["events?from=0", "messages"])
        for (const [index, id] of sessions.entries())
          unread.push(await leaveUnread(server, 120, `/sessions/${id}/${path}`, GUESTS[index]));
      expect(unread[0].statuses[200]).toBeLessThanOrEqual(64);
      expect(unread.at(-1).statuses[429]).toBeGreaterThan(100);
      for (const { leave } of unread) leave();
      for (const api of guests) await until(async () => (await api.get("/sessions")).status === 200);
    }
  }));

const megabyte = Buffer.alloc(2 ** 20, "x ");

function hugeBody() {
  let sent = 0;
  return new Response(new ReadableStream({ pull: (body) => (sent++ < 500 ? body.enqueue(megabyte) : body.close()) }));
}

test.each([
  ["1,200 tool calls", { calls: Array(1200).fill(call("now").calls[0]) }],
  ["an unstreamed body of 500 MB", hugeBody],
])("every guest's turn gets %s, and fails after one call", (_name, answer) =>
  besideTheOwner({ answer, env: { ATHENA_MODEL_PRICE: "0,0" } }, async (athena, _server, guests) => {
    const { error } = await expectSettled(athena, await flood(guests, 10), /^$/);
    expect(error).toHaveLength(60);
    expect(athena.model.requests.filter(({ last }) => said(last) === "more")).toHaveLength(60);
  }),
);
