import { expect, test } from "bun:test";
import { BINARY } from "../support/binary.ts";
import { seeded, until } from "../support/wait.ts";
import { faultyBuild, traffic, upgradable } from "./support.ts";

const ROUNDS = 40;

test("upgrades that are killed at any instant, alone or with the service, lose nothing", async () => {
  const random = seeded(11);
  const athena = upgradable();
  let server = await athena.serve({ args: ["start"] });
  const load = await traffic(server.api);
  const begun = performance.now();
  expect((await athena.run(["upgrade", BINARY])).code).toBe(0);
  const wholeMs = performance.now() - begun;

  for (let round = 0; round < ROUNDS; round++) {
    const upgrade = athena.spawn(["upgrade", round % 2 === 0 ? BINARY : faultyBuild("crash")]);
    await Bun.sleep(random() * wholeMs);
    if (random() < 0.5) {
      // A power cut also takes the build on trial, which the service started.
      const children = await Bun.file(`/proc/${server.child.pid}/task/${server.child.pid}/children`).text();
      Bun.spawnSync(["/bin/sh", "-c", `kill -9 ${server.child.pid} ${children} ${upgrade.child.pid}`]);
      await Promise.all([server.kill(), upgrade.kill()]);
      server = await athena.serve({ args: ["start"] });
    } else await upgrade.kill();
    const before = load.acknowledged.length;
    await until(() => load.acknowledged.length > before + 10, `answers after round ${round}`);
  }
  expect(await load.stop()).toEqual([]);
  expect(athena.query("PRAGMA integrity_check")).toEqual([{ integrity_check: "ok" }]);
});
