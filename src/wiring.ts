// All wiring, by hand: config -> store -> model -> engine -> features. Features meet only here.
import { agent, ownTools } from "./agent.ts";
import { systemClock } from "./base/clock.ts";
import { messageOf } from "./base/errors.ts";
import { sharedCommands } from "./channels/slash/index.ts";
import { findServer, webCommand } from "./channels/web/link.ts";
import type { Substitutes } from "./cli/host.ts";
import type { Config } from "./config.ts";
import { Engine } from "./engine/engine.ts";
import type { Feature } from "./engine/feature.ts";
import { foresightFeature } from "./engine/foresight.ts";
import { Peers } from "./engine/peers.ts";
import type { App, Services } from "./engine/services.ts";
import type { Tool } from "./engine/tool.ts";
import { browserFeature } from "./features/browser/index.ts";
import { caloriesFeature } from "./features/calories/index.ts";
import { claudeCodeFeature } from "./features/claude-code/index.ts";
import { computerFeature } from "./features/computer/index.ts";
import { mcpFeature } from "./features/mcp/index.ts";
import { compactionFeature } from "./features/memory/compaction/index.ts";
import { memoryFeature } from "./features/memory/index.ts";
import { remindersFeature } from "./features/reminders/index.ts";
import { skillsFeature } from "./features/skills/index.ts";
import { tasksFeature } from "./features/tasks/index.ts";
import { timeFeature } from "./features/time/index.ts";
import { webFeature } from "./features/web/index.ts";
import { workoutsFeature } from "./features/workouts/index.ts";
import { ModelClient } from "./model/client.ts";
import { openComputers } from "./sandbox/computers.ts";
import type { Address } from "./store/inbox.ts";
import { openStore, type Store } from "./store/index.ts";
import type { User } from "./store/users.ts";
import { openTelemetry, type Role } from "./telemetry/index.ts";

function ownFeature(given: readonly Tool[]): Feature {
  const tools = given.map((tool): Tool => ({ offer: tool.cue ? "opened" : "always", ...tool }));
  const closed = tools.filter(({ offer }) => offer === "opened");
  return {
    name: "own",
    summary: `the owner's tools: ${closed.map(({ name }) => name).join(", ")}`,
    tools,
    cue: (gist) => closed.filter(({ cue }) => cue?.(gist)),
  };
}

async function buildFeatures(
  services: Services,
  { tools: extra = [], compaction = true }: Substitutes,
): Promise<Feature[]> {
  const reminders = remindersFeature(services);
  const skills = skillsFeature(services);
  const computers = openComputers({ ...services, skillsFolder: skills.folder });
  return [
    foresightFeature(services),
    ownFeature([...ownTools, ...extra]),
    timeFeature({ ...services, onZoneChange: reminders.onZoneChange }),
    reminders,
    tasksFeature(services),
    caloriesFeature(services),
    workoutsFeature(services),
    webFeature(services),
    computerFeature(services, computers),
    browserFeature({ ...services, findServer: () => findServer(services) }, computers),
    await claudeCodeFeature(services, computers),
    skills,
    await mcpFeature(services),
    memoryFeature(services),
    // Last, because it counts what the others add.
    ...(compaction ? [compactionFeature(services)] : []),
  ];
}

/** A private Telegram chat has its user's id. */
function telegramChat(store: Store, user: User): Address | undefined {
  const identity = store.users.identities(user).find(({ transport }) => transport === "telegram");
  return identity && { channel: "telegram", address: identity.externalId };
}

export async function wire(config: Config, role: Role, substitutes: Substitutes = {}): Promise<App> {
  const clock = substitutes.clock ?? systemClock;
  const store = openStore(config, clock);
  const telemetry = await openTelemetry(config, role);
  const { log, tracer } = telemetry;
  store.db.onCallbackError = (error) => log.error(`a step after a commit failed: ${messageOf(error)}`);
  const provider = substitutes.provider ?? new ModelClient(config, log);
  const peers = new Peers(role, store, log);
  const foundations = { agent, config, clock, store, provider, peers, log, tracer };
  const engine = new Engine({ ...foundations, homeAddress: (user) => telegramChat(store, user) });
  const services = { ...foundations, engine };
  const features = await buildFeatures(services, substitutes);
  engine.toolbox.install(features);
  await peers.join(config.home);
  return {
    ...services,
    features,
    commands: [
      ...sharedCommands(services),
      webCommand(services),
      ...features.flatMap((feature) => feature.commands ?? []),
    ],
    async close() {
      await engine.abandon();
      await Promise.all(features.map(async (feature) => feature.close?.()));
      peers.leave();
      await telemetry.close();
      store.chores.close();
      store.db.close();
    },
  };
}
