// The life of a long-running process.
import { isAbsolute } from "node:path";
import { MINUTE, pause } from "../base/clock.ts";
import { invalid, messageOf } from "../base/errors.ts";
import { Link } from "../base/link.ts";
import type { Channel } from "../channels/channel.ts";
import type { App } from "../features/app.ts";
import { requireModel } from "../model/endpoint.ts";
import type { Service } from "../ops/running.ts";
import { BACKGROUND } from "../store/processes.ts";
import type { Role } from "../telemetry/index.ts";
import type { Host, Loop } from "./host.ts";

type OpenChannels = (app: App) => Promise<Channel[]>;

/** An upgrade waits as long for turns as systemd does. The next start resumes any that take longer. */
const UPGRADE_DRAIN_MS = 2 * MINUTE;

/** Aborts on SIGINT or SIGTERM. A second one quits at once, and the next start resumes the turns in flight. */
function shutdownSignal(): AbortSignal {
  const shutdown = new AbortController();
  const onSignal = (): void => (shutdown.signal.aborted ? process.exit(130) : shutdown.abort());
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return shutdown.signal;
}

/** Resolves when it is time to stop: to the line to `athena upgrade` if that is who asks. */
function stopRequest({ peers }: App, shutdown: AbortSignal): Promise<Link | undefined> {
  return new Promise((resolve) => {
    if (shutdown.aborted) resolve(undefined);
    shutdown.addEventListener("abort", () => resolve(undefined));
    peers.offer("upgrade", async (socket) => {
      const upgrader = await Link.dial(String(socket));
      if (upgrader) resolve(upgrader);
    });
  });
}

/**
 * A new build on trial migrates the database and listens until its standard input ends. The engine stays closed
 * and no channel or background loop starts, so it takes in, adopts and sends nothing that going back would lose.
 */
async function serveProbation(host: Host, role: Role, openChannels: OpenChannels): Promise<void> {
  const app = await host.wire(await host.config(), role);
  await (await import("../ops/upgrade/rehearsal.ts")).rehearse((config) => host.wire(config, "cli"));
  const channels = await openChannels(app);
  await Bun.stdin.text();
  await Promise.all(channels.map((channel) => channel.stop()));
  await app.close();
}

function startLoops(loops: readonly Loop[], { log }: App, signal: AbortSignal): Promise<unknown> {
  const run = async (loop: Loop): Promise<void> =>
    loop.background?.(signal).catch((error: unknown) => log.error(`${loop.name} stopped working: ${messageOf(error)}`));
  return Promise.all(loops.map(run));
}

async function windDown({ runner }: App, channels: readonly Channel[], loops: Promise<unknown>): Promise<void> {
  await Promise.all([runner.drain(), ...channels.map((channel) => channel.stop()), loops]);
  await runner.idle();
  await Promise.all(channels.map(async (channel) => channel.flush?.()));
}

export async function runService(host: Host, role: Role, openChannels: OpenChannels): Promise<void> {
  const config = await host.config();
  if (config.environment.ATHENA_PROBATION) return serveProbation(host, role, openChannels);
  requireModel(config);
  if (config.ATHENA_DB !== undefined && !isAbsolute(config.ATHENA_DB)) {
    throw invalid(
      `ATHENA_DB must be an absolute path for \`athena ${role}\`, so that it does not depend on where the service starts`,
    );
  }
  const shutdown = shutdownSignal();
  const app = await host.app(role);
  const work = await host.loopsOf(app);
  app.store.processes.announce(app.peers.id, BACKGROUND);
  const channels = await openChannels(app);
  app.runner.open(() => true);
  const asked = stopRequest(app, shutdown);
  app.peers.offer(
    "service",
    (): Service => ({
      role,
      pid: process.pid,
      started_at: Math.round(performance.timeOrigin),
      version: config.ATHENA_VERSION,
      binary: process.execPath,
    }),
  );
  const stopping = new AbortController();
  const loops = startLoops(work, app, stopping.signal);
  const upgrader = await Promise.race([
    asked,
    Promise.all(channels.map(async (channel) => channel.start?.())).then(() => asked),
  ]);

  app.log.info(
    `stopping${upgrader ? " for an upgrade" : ""}: turns in flight will finish first; a second signal quits at once`,
  );
  stopping.abort();
  const woundDown = windDown(app, channels, loops);
  if (!upgrader) return woundDown;

  const { standBy, startAgain } = await import("../ops/upgrade/stand-by.ts");
  await Promise.race([woundDown, pause(UPGRADE_DRAIN_MS, new AbortController().signal)]);
  await host.close();
  await standBy(config, upgrader, shutdown);
  if (!shutdown.aborted) startAgain(config);
}
