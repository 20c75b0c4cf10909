// --messages=N sets the size of the database that is imported, backed up and upgraded.
import { statSync } from "node:fs";
import { join } from "node:path";
import { machine } from "../../../test/ops/machine.ts";
import { faultyBuild, traffic, upgradable } from "../../../test/ops/support.ts";
import { BINARY } from "../../../test/support/binary.ts";
import { oldDatabase } from "../corpus.ts";
import { type Measurement, type Suite, timings } from "../measure.ts";

async function seconds(work: () => Promise<unknown>): Promise<number> {
  return ((await timings(1, work))[0] ?? Number.NaN) / 1000;
}

/** The longest that the server gives no answer while `work` runs. */
async function outage(url: string, work: Promise<unknown>): Promise<number> {
  let [longest, lastAnswer, isDone] = [0, performance.now(), false];
  void work.finally(() => (isDone = true));
  for (let isLast = false; !isLast; await Bun.sleep(5)) {
    isLast = isDone;
    if (!(await fetch(`${url}/health`).catch(() => undefined))) continue;
    longest = Math.max(longest, performance.now() - lastAnswer);
    lastAnswer = performance.now();
  }
  return longest / 1000;
}

export const measure: Suite = async ({ messages = "100000" }): Promise<Measurement[]> => {
  const install = await seconds(async () => {
    const api = await machine().install("prod");
    await api.say(await api.newSession(), "hello");
  });

  const athena = upgradable();
  const run = async (words: string[], expected = 0): Promise<void> => {
    const { code, stderr } = await athena.run(words);
    if (code !== expected) throw new Error(`athena ${words[0]} ended with ${code}: ${stderr}`);
  };
  const source = oldDatabase(Number(messages));
  const imported = await seconds(() => run(["import", source]));
  const note = `${messages} messages, ${Math.round(statSync(athena.database).size / 1e6)} MB`;
  const backup = await seconds(() => run(["backup", join(athena.home, "copy.db")]));
  const doctor = await seconds(() => run(["doctor"]));

  const { url, api } = await athena.serve({ args: ["start"] });
  const status = await seconds(() => run(["status"]));
  const load = await traffic(api);
  const failed = await outage(url, run(["upgrade", faultyBuild("crash")], 1));
  const passed = await outage(url, run(["upgrade", BINARY]));
  const lost = await load.stop();
  return [
    {
      name: "install to first answer",
      value: install,
      unit: "s",
      atMost: 120,
      note: "with stand-ins for systemd and the model",
    },
    { name: "import", value: imported, unit: "s", note },
    { name: "verified backup", value: backup, unit: "s", note },
    { name: "doctor", value: doctor, unit: "s", note },
    { name: "status", value: status, unit: "s", note },
    { name: "outage in an upgrade", value: passed, unit: "s", note },
    { name: "outage in a failed upgrade", value: failed, unit: "s", note },
    {
      name: "acknowledged messages lost",
      value: lost.length,
      unit: "messages",
      atMost: 0,
      note: `of ${load.acknowledged.length}`,
    },
  ];
};
