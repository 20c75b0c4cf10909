import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readSettings } from "../../base/env-file.ts";
import { AthenaError, invalid } from "../../base/errors.ts";
import { type Config, configFrom } from "../../config.ts";
import { hasModel } from "../../model/endpoint.ts";
import { type Layout, layoutOf } from "../../ops/install/layout.ts";
import { Planner, type Step } from "../../ops/install/plan.ts";
import { awaitServices } from "../../ops/running.ts";
import { ownBinary } from "../../ops/self.ts";
import { command } from "../command.ts";
import type { Host } from "../host.ts";
import { print } from "../print.ts";

const FLAGS = {
  env: { type: "enum", options: ["prod", "staging"], default: "prod", description: "Which environment" },
  "dry-run": { type: "boolean", description: "Show what would be done, and do nothing" },
  root: { type: "string", valueHint: "DIR", default: "/", description: "Put the files under this folder" },
} satisfies Parameters<typeof command>[0]["args"];

function requireSystemd(name: string, root: string, { environment }: Config): void {
  if (root === "/" && process.getuid?.() !== 0)
    throw invalid(`athena ${name} needs root; run it with sudo, or see what it does with --dry-run`);
  if (!Bun.which("systemctl", { PATH: environment.PATH ?? "" }) || (root === "/" && !existsSync("/run/systemd/system")))
    throw invalid("systemd does not run on this machine; have whatever keeps its services going run `athena start`");
}

function rehearse(steps: readonly Step[]): undefined {
  for (const { does, content } of steps) print(content ? `${does}:\n${content.replace(/^(?=.)/gm, "    ")}` : does);
  return print("That was a dry run: nothing was changed.");
}

function perform(steps: readonly Step[]): void {
  for (const step of steps) {
    print(step.does);
    step.run();
  }
}

/** The settings of `--env-file`, but for those that say where an installation lives. */
function carriedOver({ envFile }: Host, { home }: Layout): Record<string, string> {
  if (envFile === undefined) return {};
  if (existsSync(home)) throw invalid(`${home}/.env exists and is never overwritten; edit it, or leave out --env-file`);
  return Object.fromEntries(
    Object.entries(readSettings(envFile)).filter(
      ([name, value]) => value !== "" && !/^ATHENA_(HOME|DB|ENV|VERSION)$/.test(name),
    ),
  );
}

async function setUpAndStart(layout: Layout, planner: Planner, { environment }: Config): Promise<undefined> {
  const { name, home, command: own } = layout;
  const installed = (): Config => configFrom({ ...readSettings(join(home, ".env")), ATHENA_HOME: home });
  if (!hasModel(installed()) && process.stdin.isTTY) {
    print("");
    await Bun.spawn([own, "init"], { env: environment, stdio: ["inherit", "inherit", "inherit"] }).exited;
  }
  const config = installed();
  if (!hasModel(config))
    return print(`\nInstalled. It still needs a model:\n  sudo ${name} init\n  sudo systemctl start ${name}`);
  perform([planner.start()]);
  if (!(await awaitServices(config, 1, 20_000)))
    throw new AthenaError("unavailable", `${name} has not come up; see: journalctl -u ${name}`);
  return print(`\n${name} is running at http://${config.ATHENA_ADDR}. Check it with: sudo ${name} doctor`);
}

export const install = command({
  details: "The service runs this binary as a user of its own. With --env-file, it starts with those settings",
  args: {
    ...FLAGS,
    "ci-key": {
      type: "string",
      valueHint: "KEY",
      description: "An SSH public key, or its file, that may only upgrade this environment",
    },
  },
  async run({ env, root, "dry-run": dryRun, "ci-key": key }, host) {
    const config = await host.config();
    const layout = layoutOf(env === "staging" ? env : "prod", root);
    const planner = new Planner(layout, config.environment);
    const publicKey = key !== undefined && existsSync(key) ? readFileSync(key, "utf8") : key;
    const steps = planner.install({ source: ownBinary("install"), settings: carriedOver(host, layout), publicKey });
    if (existsSync(layout.binary)) print(`Keep ${layout.binary}; \`sudo ${layout.name} upgrade FILE\` replaces it`);
    if (dryRun)
      return rehearse([...steps, { ...planner.start(), does: `${planner.start().does}, once it has a model` }]);
    requireSystemd("install", root, config);
    // The service's user must be able to reach its binary, whatever root's own mask is.
    process.umask(0o022);
    perform(steps);
    return setUpAndStart(layout, planner, config);
  },
});

export const uninstall = command({
  details: "Its settings and its user stay too",
  args: FLAGS,
  async run({ env, root, "dry-run": dryRun }, host) {
    const config = await host.config();
    const layout = layoutOf(env === "staging" ? env : "prod", root);
    const steps = new Planner(layout, config.environment).uninstall();
    if (steps.length === 0) return print(`${layout.name} is not installed.`);
    if (dryRun) return rehearse(steps);
    requireSystemd("uninstall", root, config);
    perform(steps);
    return print(
      `\nThe data is still in ${layout.home}. To delete it for good:\n  sudo rm -r ${layout.home} && sudo userdel ${layout.name}`,
    );
  },
});
