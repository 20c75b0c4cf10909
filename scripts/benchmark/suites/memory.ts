// --locomo=DIR adds recall on that data set. --messages=N changes the size of the history that is searched.
import { MINUTE } from "../../../src/base/clock.ts";
import { indexing } from "../../../src/features/memory/search/indexer.ts";
import { cacheableShare, firstRequest, MAX_FIRST_REQUEST_TOKENS } from "../../../test/memory/prompt.ts";
import { searchAs } from "../../../test/memory/support.ts";
import { startApp } from "../../../test/support/app.ts";
import { until } from "../../../test/support/wait.ts";
import { fillSession, type Writer, writer } from "../corpus.ts";
import { recallByConversation } from "../locomo.ts";
import { type Measurement, median, percentile, type Suite, timings } from "../measure.ts";

type App = Awaited<ReturnType<typeof startApp>>;

const SESSION_SIZE = 200;

function mean(values: readonly number[]): number {
  return values.reduce((total, value) => total + value) / values.length;
}

/** All are one user's, which is the slowest case to search. */
function fillHistory({ store: { db, sessions }, user }: App, messages: number, write: Writer): void {
  db.transaction(() => {
    for (let first = 0; first < messages; first += SESSION_SIZE)
      fillSession(db, sessions.create(user, `chat ${first}`).id, SESSION_SIZE, write, first * MINUTE);
  });
}

/** How long `work` took, and the longest that it kept a timer waiting. */
async function watched(work: () => Promise<unknown>): Promise<{ ms: number; stall: number }> {
  const start = performance.now();
  let [last, stall] = [start, 0];
  const tick = (): void => {
    stall = Math.max(stall, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(tick, 1);
  await work();
  tick();
  clearInterval(timer);
  return { ms: last - start, stall };
}

async function largeHistory(messages: number): Promise<Measurement[]> {
  const app = await startApp();
  const write = writer();
  fillHistory(app, messages, write);
  // Otherwise the first commit would pay for cutting back the log of that one huge transaction.
  app.store.db.scrub();
  const backlog = await watched(() => searchAs(app, app.user, "anything"));
  const searches = await timings(200, () => searchAs(app, app.user, write(8)));

  const plain = await startApp();
  plain.store.db.run("UPDATE search_cursor SET message_id = 1e15");
  const turns = async ({ say }: App): Promise<number> => {
    const taken = await timings(300, () => Bun.sleep(10).then(() => say(write(16))));
    return mean(taken);
  };
  const delay = (await turns(app)) - (await turns(plain));
  await until(() => !indexing(app.store.db).isDue());

  const doomed = app.store.sessions.open(app.user, "chat 0");
  const deleting = await watched(async () => {
    app.deletion.session(app.user, doomed.id);
    await app.close();
  });
  const size = messages.toLocaleString("en");
  return [
    { name: `Search over ${size} messages, median`, value: median(searches), unit: "ms", atMost: 50 },
    { name: "The same, 99th percentile", value: percentile(searches, 0.99), unit: "ms" },
    { name: "Delay of a reply by indexing, mean", value: Math.max(0, delay), unit: "ms", atMost: 1 },
    { name: "Indexing a backlog", value: (messages / backlog.ms) * 1000, unit: "messages/s" },
    { name: "Longest stall meanwhile", value: backlog.stall, unit: "ms" },
    { name: `Erasing a session of ${SESSION_SIZE} messages`, value: deleting.ms, unit: "ms" },
    { name: "Longest stall meanwhile", value: deleting.stall, unit: "ms" },
  ];
}

async function recall(folder: string): Promise<Measurement> {
  const conversations = await recallByConversation(folder);
  const note = `${conversations.flat().length} questions; by conversation ${conversations.map((shares) => mean(shares).toFixed(2)).join(", ")}`;
  return { name: "Recall@10 on LoCoMo", value: mean(conversations.flat()), unit: "", atLeast: 0.75, note };
}

export const measure: Suite = async ({ locomo, messages = "100000" }) => {
  const { request, tokens } = await firstRequest();
  const { share } = await cacheableShare();
  if (!locomo) console.log("  Recall is not measured: name LoCoMo's folder with --locomo=DIR");
  return [
    {
      name: 'First request for "hi"',
      value: tokens,
      unit: "tokens",
      atMost: MAX_FIRST_REQUEST_TOKENS,
      note: `${request.toolNames.length} tools`,
    },
    { name: "Cacheable input over 50 turns", value: share * 100, unit: "%", atLeast: 90 },
    ...(locomo ? [await recall(locomo)] : []),
    ...(await largeHistory(Number(messages))),
  ];
};
