// Commands through the compiled binary. A command's time is the tool gate's own, which includes its durable commits.
import { installation } from "../../../test/support/binary.ts";
import { call } from "../../../test/support/fake-model.ts";
import { SANDBOX_ENV } from "../../../test/support/sandbox.ts";
import { median, percentile, residentMiB, type Suite } from "../measure.ts";

const SESSIONS = 20;
const COMMANDS = 200;
const GIGABYTE = 2 ** 30;

export const measure: Suite = async () => {
  const { model, serve, query } = installation({ env: SANDBOX_ENV });
  const { api, child } = await serve();
  const shell = async (session: string, command: string, expected: string): Promise<number> => {
    model.script(call("shell", { command }));
    await api.say(session, "Run it.");
    const [{ content, ms }] = query(
      "SELECT content, detail ->> 'ms' AS ms FROM messages WHERE role = 'tool' ORDER BY id DESC LIMIT 1",
    );
    if (!content.includes(expected)) throw new Error(`the command failed: ${content.slice(-300)}`);
    return ms;
  };

  const first: number[] = [];
  for (let count = 0; count <= SESSIONS; count++)
    first.push(await shell(await api.newSession(), "echo hello", "hello"));
  const session = await api.newSession();
  const later: number[] = [];
  for (let count = 0; count <= COMMANDS; count++) later.push(await shell(session, "echo hello", "hello"));
  later.shift();

  const before = residentMiB(child.pid);
  const flood = async (gigabytes: number): Promise<{ growth: number; ms: number }> => {
    let peak = 0;
    const sampler = setInterval(() => (peak = Math.max(peak, residentMiB(child.pid))), 10);
    const ms = await shell(session, `yes 0123456789abcdef | head -c ${gigabytes * GIGABYTE}`, "bytes left out");
    clearInterval(sampler);
    return { growth: peak - before, ms };
  };
  const [one, four] = [await flood(1), await flood(4)];

  return [
    {
      name: "first command of a process",
      value: first[0] ?? Number.NaN,
      unit: "ms",
      atMost: 100,
      note: "loads the back end too",
    },
    { name: "first command of a session", value: median(first.slice(1)), unit: "ms", atMost: 100 },
    { name: "later commands, mean", value: later.reduce((sum, ms) => sum + ms) / later.length, unit: "ms", atMost: 5 },
    { name: "later commands, 99th percentile", value: percentile(later, 0.99), unit: "ms" },
    { name: "peak memory growth under 1 GB of output", value: one.growth, unit: "MiB", atMost: 64 },
    { name: "peak memory growth under 4 GB more", value: four.growth, unit: "MiB" },
    { name: "time for 1 GB of output", value: one.ms, unit: "ms" },
  ];
};
