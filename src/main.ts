// All wiring, by hand. Each part is imported where it is used, so a light command loads none of them.
import { messageOf } from "./base/errors.ts";
import { homeAddress } from "./channels/chat/address.ts";
import type { Messenger } from "./channels/chat/messenger.ts";
import { discord } from "./channels/discord/index.ts";
import { slack } from "./channels/slack/index.ts";
import { telegram } from "./channels/telegram/index.ts";
import type { Loop, Substitutes, Wiring } from "./cli/host.ts";
import { runCli } from "./cli/index.ts";
import type { Config } from "./config.ts";
import type { App } from "./features/app.ts";
import type { Feature } from "./features/feature.ts";
import { MIGRATIONS } from "./migrations.ts";
import type { Role } from "./telemetry/index.ts";

type Parts = Omit<App, "features" | "commands" | "close">;

/** Each is a few lines of description until its bot runs. */
const MESSENGERS: readonly Messenger[] = [telegram, discord, slack];

/** Features meet only here. */
async function featuresOf(parts: Parts, { tools = [], compaction = true }: Substitutes): Promise<Feature[]> {
  const { ownTools } = await import("./agent.ts");
  const { findServer, webAddress } = await import("./channels/web/link.ts");
  const reminders = (await import("./features/reminders/index.ts")).remindersFeature(parts);
  const secrets = new (await import("./sandbox/secrets/index.ts")).Secrets(parts.store.db, parts.config);
  const skills = (await import("./features/skills/index.ts")).skillsFeature({ ...parts, secrets });
  const computers = (await import("./sandbox/computers.ts")).openComputers({
    ...parts,
    skillsFolder: skills.folder,
    secrets,
  });
  const withServer = { ...parts, findServer: () => findServer(parts) };
  const withWebApp = { ...parts, webAddress: async () => webAddress(parts.config, await findServer(parts)) };
  return [
    (await import("./engine/tools/foresight.ts")).foresightFeature(parts),
    (await import("./features/own/index.ts")).ownFeature([...ownTools, ...tools]),
    (await import("./features/time/index.ts")).timeFeature({ ...parts, onZoneChange: reminders.onZoneChange }),
    reminders,
    (await import("./features/tasks/index.ts")).tasksFeature(parts),
    (await import("./features/calories/index.ts")).caloriesFeature(parts),
    (await import("./features/workouts/index.ts")).workoutsFeature(parts),
    (await import("./features/web/index.ts")).webFeature(parts),
    (await import("./features/computer/index.ts")).computerFeature(parts, computers),
    (await import("./features/browser/index.ts")).browserFeature(withServer, computers),
    await (await import("./features/claude-code/index.ts")).claudeCodeFeature(parts, computers),
    (await import("./features/secrets/index.ts")).secretsFeature(withWebApp, secrets, computers),
    skills,
    await (await import("./features/mcp/index.ts")).mcpFeature(parts),
    (await import("./features/memory/index.ts")).memoryFeature(parts),
    // Last, because it counts what the others add.
    ...(compaction ? [(await import("./features/memory/compaction/index.ts")).compactionFeature(parts)] : []),
  ];
}

/** What a long-running process does besides answering. */
async function loopsOf(app: App): Promise<Loop[]> {
  const { backUpDaily } = await import("./ops/backups.ts");
  const { report, watchForTrouble } = await import("./ops/trouble.ts");
  const { collectGarbageAfterRuns } = await import("./ops/garbage.ts");
  return [
    ...app.features,
    { name: "garbage collection", background: async () => collectGarbageAfterRuns(app.events) },
    { name: "backups", background: (signal) => backUpDaily(app.config, signal, (text) => report(app, "backup", text)) },
    { name: "the watch for trouble", background: (signal) => watchForTrouble(app, signal) },
  ];
}

export async function wire(config: Config, role: Role, substitutes: Substitutes = {}): Promise<App> {
  const { agent } = await import("./agent.ts");
  const clock = substitutes.clock ?? (await import("./base/clock.ts")).systemClock;
  const store = (await import("./store/index.ts")).openStore(config, clock, MIGRATIONS);
  const telemetry = await (await import("./telemetry/index.ts")).openTelemetry(config, role);
  const { log, tracer } = telemetry;
  store.db.onCallbackError = (error) => log.error(`a step after a commit failed: ${messageOf(error)}`);
  const provider = substitutes.provider ?? new (await import("./model/client.ts")).ModelClient(config, log);
  const peers = new (await import("./engine/peers.ts")).Peers(role, store, log, substitutes.pingMs);
  const foundations = { agent, config, clock, store, provider, peers, log, tracer };
  const engine = (await import("./engine/index.ts")).createEngine(foundations, (user) =>
    homeAddress(store.users, user, substitutes.messengers ?? MESSENGERS),
  );
  const parts = { ...foundations, ...engine };
  const features = await featuresOf(parts, substitutes);
  engine.install(features);
  const commands = [
    ...(await import("./channels/slash/index.ts")).sharedCommands(parts, features),
    (await import("./channels/web/link.ts")).webCommand(parts),
    ...features.flatMap((feature) => feature.commands ?? []),
  ];
  await peers.join(config.home);
  store.sweeper.start();
  return {
    ...parts,
    features,
    commands,
    async close() {
      await engine.runner.abandon();
      await Promise.all(features.map(async (feature) => feature.close?.()));
      await store.sweeper.stop();
      peers.leave();
      await telemetry.close();
      store.db.close();
    },
  };
}

export const WIRING: Wiring = {
  wire,
  migrations: MIGRATIONS,
  messengers: MESSENGERS,
  serveHttp: async (app, address) => (await import("./channels/http/server.ts")).serveHttp(app, address),
  loopsOf,
};

if (import.meta.main) process.exit(await runCli(process.argv.slice(2), WIRING));
