import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { installation } from "../../../test/support/binary.ts";
import { tempDir } from "../../../test/support/cleanup.ts";
import { dailyText, fakeCollector } from "../../../test/support/collector.ts";
import { never } from "../../../test/support/fake-model.ts";
import { cpuMs, type Measurement, median, residentMiB, type Suite, timings } from "../measure.ts";

const CASES = resolve(import.meta.dir, "../../../evals/cases");
const WARM_ROUNDS = 20;
const ROUNDS = 60;
const TURNS_PER_ROUND = 50;
const TURNS_PER_SESSION = 10;

async function serving(env: Record<string, string>) {
  const athena = installation({ env: { ATHENA_DAILY_USD: "1000000", ...env } });
  const server = await athena.serve();
  let session = "";
  /** Plain turns, which are the cheapest and so show the overhead at its largest. */
  const round = async (): Promise<number[]> => {
    athena.model.requests.length = 0;
    return timings(TURNS_PER_ROUND, async (index) => {
      if (index % TURNS_PER_SESSION === 0) session = await server.api.newSession();
      const { status } = await server.api.say(session, "Hello.");
      if (status !== 200) throw new Error(`a turn answered ${status}`);
    });
  };
  await timings(WARM_ROUNDS, round);
  return { server, round, warmCpu: cpuMs(server.child.pid), taken: new Array<number>() };
}

/** The servers take short turns, so that a busy machine slows them alike. */
async function sinks(): Promise<Measurement[]> {
  const [collector, directory] = [fakeCollector(), tempDir()];
  const off = await serving({});
  const on = await serving({ OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, ATHENA_TELEMETRY_DIR: directory });
  const dead = await serving({ OTEL_EXPORTER_OTLP_ENDPOINT: fakeCollector({ answer: never }).url });
  for (let round = 0; round < ROUNDS; round++)
    for (const each of round % 4 === 0 ? [off, on, dead] : [off, on]) each.taken.push(...(await each.round()));
  const turns = ROUNDS * TURNS_PER_ROUND;
  const [offCpu = 0, onCpu = 0] = [off, on].map(({ server, warmCpu }) => (cpuMs(server.child.pid) - warmCpu) / turns);
  const extraMiB = residentMiB(dead.server.child.pid) - residentMiB(off.server.child.pid);
  const [exitMs = 0] = await timings(1, () => dead.server.kill("SIGTERM"));
  await on.server.kill("SIGTERM");
  const exported = [
    dailyText(directory, "traces").split('"invoke_agent athena"').length - 1,
    collector.spans().filter(({ name }) => name.startsWith("invoke_agent")).length,
  ];
  if (exported.some((spans) => spans !== turns + WARM_ROUNDS * TURNS_PER_ROUND))
    throw new Error(`the sinks lost spans: ${exported.join(", ")}`);
  return [
    { name: "CPU per turn, no sink", value: offCpu, unit: "ms" },
    { name: "CPU per turn, both sinks", value: onCpu, unit: "ms" },
    { name: "CPU that both sinks add", value: (onCpu / offCpu - 1) * 100, unit: "%", atMost: 25 },
    { name: "median turn, no sink", value: median(off.taken), unit: "ms" },
    { name: "median turn, collector hangs", value: median(dead.taken), unit: "ms" },
    { name: "memory that a hung collector adds", value: extraMiB, unit: "MiB", note: "with the SDK and a full queue" },
    { name: "exit, collector hangs", value: exitMs, unit: "ms", atMost: 2000 },
  ];
}

async function replay(): Promise<Measurement> {
  const athena = installation();
  const taken = await timings(3, async () => {
    const { code, stdout } = await athena.run(["eval", "run", "--cases", CASES]);
    if (code !== 0) throw new Error(`the replay failed:\n${stdout}`);
  });
  return {
    name: "replay suite",
    value: median(taken),
    unit: "ms",
    atMost: 2000,
    note: `${readdirSync(CASES).length} cases`,
  };
}

export const measure: Suite = async () => [await replay(), ...(await sinks())];
