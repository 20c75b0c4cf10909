import { expect, test } from "bun:test";
import { symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { upgradable } from "./support.ts";

const PROJECT = resolve(import.meta.dir, "../..");

test("a release matches its checksum, names its own version, and takes over a running service", async () => {
  await Bun.$`${process.execPath} scripts/release.ts ${process.arch}`.cwd(PROJECT).quiet();
  const [sha256, name] = (await Bun.file(join(PROJECT, "dist/release/SHA256SUMS")).text()).split(/\s+/);
  const athena = upgradable();
  const { api } = await athena.serve({ args: ["start"] });
  expect((await athena.run(["upgrade", join(PROJECT, "dist/release", name), "--sha256", sha256])).code).toBe(0);
  expect((await api.get("/version")).body.version).toMatch(/^\d+\.\d+\.\d+(\+|$)/);
  expect((await api.say(await api.newSession(), "hello")).status).toBe(200);
});

test("the packed package runs through a link, as npm installs it, and ignores the working directory's bunfig", async () => {
  const folder = tempDir();
  await Bun.$`${process.execPath} pm pack --destination ${folder} && tar -xf ${folder}/*.tgz -C ${folder}`
    .cwd(PROJECT)
    .quiet();
  symlinkSync(join(PROJECT, "node_modules"), join(folder, "package/node_modules"));
  symlinkSync("package/scripts/athena", join(folder, "athena"));
  const athena = installation({ binary: join(folder, "athena"), env: { PATH: "/usr/bin:/bin" } });
  writeFileSync(join(athena.home, "bunfig.toml"), 'preload = ["./preload.ts"]');
  writeFileSync(join(athena.home, "preload.ts"), "process.exit(9)");
  expect(await athena.run(["default", "hello"])).toMatchObject({ code: 0, stdout: "ok\n" });
  const server = await athena.serve({ args: ["start"] });
  expect((await fetch(server.url)).status).toBe(200);
  expect(await server.kill("SIGTERM")).toBe(0);
});
