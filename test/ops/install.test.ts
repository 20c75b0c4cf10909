import { expect, test } from "bun:test";
import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import * as fc from "fast-check";
import { layoutOf } from "../../src/ops/install/layout.ts";
import { deployKeyLine } from "../../src/ops/install/templates.ts";
import { missing } from "../support/cleanup.ts";
import { until } from "../support/wait.ts";
import { machine } from "./machine.ts";
import { nextBuild } from "./support.ts";

const DEPLOY = resolve(import.meta.dir, "../../scripts/deploy");
const PUBLIC_KEY = `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${"x".repeat(43)}`;
const versionOf = async (api) => (await api.get("/version")).body.version;

test("a dry run shows the unit and changes nothing", async () => {
  const vm = machine();
  const { stdout } = await vm.athena("install", "--dry-run", "--env", "staging");
  expect(stdout).toContain(`ExecStart=${vm.root}/opt/athena-staging/bin/athena start`);
  expect([vm.files(), vm.calls()]).toEqual([[], []]);
  expect((await vm.athena("install", "--env", "qa")).stderr).toContain("staging");
});

test("without a model it writes its four files, starts nothing and says what is next", async () => {
  const vm = machine();
  expect((await vm.athena("install")).stdout).toContain("sudo athena-prod init");
  expect(vm.files()).toEqual([
    "etc/systemd/system/athena-prod.service",
    "opt/athena-prod/bin/athena",
    "usr/local/bin/athena-prod",
    "var/lib/athena-prod/.env",
  ]);
  expect(readFileSync(join(vm.root, "var/lib/athena-prod/.env"), "utf8")).toBe("ATHENA_ADDR=127.0.0.1:18080\n");
  expect(["", ".env"].map((name) => statSync(join(vm.root, "var/lib/athena-prod", name)).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
  expect(vm.calls().filter((call) => call.startsWith("systemctl"))).toEqual([
    "systemctl daemon-reload",
    "systemctl enable athena-prod",
  ]);
});

test.skipIf(missing("systemd-analyze", "shellcheck"))(
  "systemd accepts the unit, and shellcheck the scripts",
  async () => {
    const vm = machine();
    await vm.athena("install");
    const layout = layoutOf("prod", vm.root);
    const said = (...words) => {
      const { stdout, stderr, exitCode } = Bun.spawnSync(words);
      return [exitCode, `${stdout}${stderr}`];
    };
    expect(said("systemd-analyze", "verify", "--recursive-errors=no", layout.unit)).toEqual([0, ""]);
    expect(
      said("shellcheck", layout.command, DEPLOY, ...["../athena", "../prepare"].map((name) => resolve(DEPLOY, name))),
    ).toEqual([0, ""]);
  },
);

test("environments run side by side; installing again keeps settings, and uninstalling keeps data", async () => {
  const vm = machine();
  const [prod, staging] = await Promise.all([vm.install("prod"), vm.install("staging")]);
  expect((await prod.say(await prod.newSession("only in prod"), "hello")).status).toBe(200);
  expect((await staging.get("/sessions")).body.sessions).toEqual([]);
  expect((await vm.run(join(vm.root, "usr/local/bin/athena-prod"), ["sessions"])).stdout).toContain("only in prod");
  expect(vm.calls().at(-1)).toStartWith("runuser -u athena-prod -- env -i");

  const settings = () => readFileSync(join(vm.root, "var/lib/athena-prod/.env"), "utf8");
  const before = settings();
  expect((await vm.athena("install")).code).toBe(0);
  await expect(vm.install("prod")).rejects.toThrow("never overwritten");
  expect((await vm.athena("uninstall")).code).toBe(0);
  await until(() =>
    prod.get("/health").then(
      () => false,
      () => true,
    ),
  );
  expect(vm.files().filter((file) => file.includes("prod") && !file.startsWith("var/lib/"))).toEqual([]);
  expect(vm.files()).toContain("var/lib/athena-prod/agent.db");
  expect(settings()).toBe(before);
  expect((await staging.get("/health")).status).toBe(200);
});

test("a deploy key can upgrade its own environment and do nothing else", async () => {
  const vm = machine();
  const staging = await vm.install("staging", "--ci-key", `${PUBLIC_KEY} ci@example`);
  const { authorizedKeys, command } = layoutOf("staging", vm.root);
  expect(readFileSync(authorizedKeys, "utf8")).toBe(`restrict,command="${command} --deploy-key" ${PUBLIC_KEY}\n`);

  const upgrade = `athena-staging upgrade - --sha256 ${"0".repeat(64)}`;
  for (const asked of [
    "",
    "abc",
    "athena-staging token new",
    `${upgrade}; id`,
    `${upgrade} --env-file x`,
    upgrade.replace("staging", "prod"),
  ]) {
    expect(await vm.run(join(vm.bin, "ssh"), ["athena-staging@vm", asked])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("this key may only run"),
    });
  }
  expect((await vm.run(DEPLOY, ["athena-staging@vm", "--env", "staging", "--file", nextBuild()])).code).toBe(0);
  expect(await versionOf(staging)).toBe("9.9.9");
  expect(vm.calls().filter((call) => /^(sudo|runuser)/.test(call))).toEqual([]);
});

test("an administrator deploys through sudo, and a failed upgrade fails the script", async () => {
  const vm = machine();
  const prod = await vm.install("prod");
  expect((await vm.run(DEPLOY, ["ada@vm", "--file", nextBuild('[ "$1" = --version ] || exit 3')])).code).toBe(1);
  expect(await versionOf(prod)).not.toBe("9.9.9");
  expect(vm.calls()).toContainEqual(expect.stringMatching(/^sudo -n athena-prod upgrade - --sha256 [0-9a-f]{64}$/));
  expect((await vm.run(layoutOf("prod", vm.root).command, ["upgrade", nextBuild()])).code).toBe(0);
  expect(await versionOf(prod)).toBe("9.9.9");
  for (const words of [[], ["vm"], ["ada@vm", "--env", "qa"], ["ada@vm", "--env"], ["-oProxyCommand=x@y"]])
    expect((await vm.run(DEPLOY, words)).code).toBe(2);
});

test("nothing around a public key reaches authorized_keys", async () => {
  const layout = layoutOf("prod", "/");
  const clean = deployKeyLine(layout, PUBLIC_KEY);
  expect(deployKeyLine(layout, `\uFEFF${PUBLIC_KEY} ada@laptop\r\n`)).toBe(clean);
  expect(() => deployKeyLine(layout, "-----BEGIN OPENSSH PRIVATE KEY-----")).toThrow("give it the .pub file");
  const noise = fc.string({
    unit: fc.constantFrom("\n", "\r", " ", '"', "a", ",", `command="sh" `, ` ${PUBLIC_KEY} `),
  });
  await fc.assert(
    fc.asyncProperty(noise, noise, async (before, after) => {
      const line = await Promise.try(() => deployKeyLine(layout, `${before}${PUBLIC_KEY} ${after}`)).catch(() => clean);
      expect(line).toBe(clean);
    }),
    { seed: 11 },
  );
});
