// Saving and restoring a 10 MB conversation, through real sandboxes and the database.
import { readFileSync } from "node:fs";
import { conversationId, Jobs } from "../../../src/features/claude-code/jobs.ts";
import { restore } from "../../../src/features/claude-code/transcripts.ts";
import { Volumes, volumeOf } from "../../../src/features/claude-code/volumes.ts";
import { MIB } from "../../../src/sandbox/sandbox.ts";
import { writeInto } from "../../../src/sandbox/scripts.ts";
import { startApp } from "../../../test/support/app.ts";
import { testBackend } from "../../../test/support/sandbox.ts";
import { median, type Suite, timings } from "../measure.ts";

const ROUNDS = 9;

/** Lines of this project's source under random ids, which compress about as a coding conversation does. */
function transcript(): Buffer {
  const root = `${import.meta.dir}/../../..`;
  const files = [...new Bun.Glob("{src,test}/*/*.ts").scanSync({ cwd: root, absolute: true })];
  const pieces = files.flatMap((file) => readFileSync(file, "utf8").match(/[^]{1,1500}/g) ?? []);
  const lines = Array.from({ length: 10_000 }, (_, index) => {
    const signature = crypto.getRandomValues(new Uint8Array(200)).toBase64();
    return JSON.stringify({ type: "user", uuid: crypto.randomUUID(), signature, text: pieces[index % pieces.length] });
  });
  return Buffer.from(lines.join("\n")).subarray(0, 10 * MIB);
}

export const measure: Suite = async () => {
  const app = await startApp();
  const { backend } = testBackend();
  const jobs = new Jobs(app);
  const volumes = new Volumes(app, backend);
  app.store.db.transaction((tx) => jobs.assign(tx, app.session.id, "site", "none"));
  const job = () => jobs.named(app.session.id, "site");
  const id = conversationId(job());
  const path = `/claude/projects/-workspace/${id}.jsonl`;
  const first = transcript();
  const [captures, restores, stalls]: number[][] = [[], [], []];

  let tick = performance.now();
  const watch = setInterval(() => stalls.push(-tick + (tick = performance.now())), 1);
  for (let round = 0; round < ROUNDS; round++) {
    await volumes.acquire(id, false, new AbortController().signal);
    const sandbox = await backend.start({ volumes: [volumeOf(id)] });
    if (round > 0) restores.push(...(await timings(1, () => restore(app.store.blobs, sandbox, job()))));
    await writeInto(sandbox, path, round === 0 ? first : "\n", { append: true });
    if ((await sandbox.readFile(path, 1)).size !== 10 * MIB + round)
      throw new Error("the conversation was not restored");
    app.store.db.transaction((tx) => volumes.markAhead(tx, id, job()));
    await sandbox.stop();
    captures.push(...(await timings(1, () => volumes.release(id))));
  }
  clearInterval(watch);

  return [
    {
      name: "Capture a 10 MB transcript",
      value: median(captures),
      unit: "ms",
      atMost: 200,
      note: "with starting a sandbox and erasing the volume",
    },
    {
      name: "Restore a 10 MB transcript",
      value: median(restores),
      unit: "ms",
      atMost: 200,
      note: "with its hash check",
    },
    { name: "Longest stall of the event loop meanwhile", value: Math.max(...stalls), unit: "ms", atMost: 250 },
  ];
};
