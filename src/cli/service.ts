// The life of a long-running process.
import { isAbsolute } from "node:path";
import { invalid, messageOf } from "../base/errors.ts";
import type { App } from "../engine/services.ts";
import { requireModel } from "../model/endpoint.ts";
import type { Role } from "../telemetry/index.ts";
import type { Host } from "./host.ts";

export interface Channel {
  /** Begins taking input, where merely listening does not. */
  start?(): Promise<void>;
  /** Takes no more input. */
  stop(): Promise<void>;
  /** Sends what the last turns left. */
  flush?(): Promise<void>;
}

/** Resolves on SIGINT or SIGTERM. A second one quits at once, and the next start resumes the turns in flight. */
function shutdownSignal(): Promise<void> {
  return new Promise((resolve) => {
    let asked = false;
    const onSignal = (): void => {
      if (asked) process.exit(130);
      asked = true;
      resolve();
    };
    process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  });
}

export async function runService(
  host: Host,
  role: Role,
  openChannels: (app: App) => Promise<Channel[]>,
): Promise<void> {
  const config = await host.config();
  requireModel(config);
  if (config.ATHENA_DB !== undefined && !isAbsolute(config.ATHENA_DB)) {
    throw invalid(
      `ATHENA_DB must be an absolute path for \`athena ${role}\`, so that it does not depend on where the service starts`,
    );
  }
  const shutdown = shutdownSignal();
  const app = await host.app(role);
  const channels = await openChannels(app);
  app.engine.open(() => true);
  const stopping = new AbortController();
  const loops = app.features.map(async (feature) =>
    feature
      .background?.(stopping.signal)
      .catch((error: unknown) => app.log.error(`${feature.name} stopped working: ${messageOf(error)}`)),
  );
  await Promise.race([shutdown, Promise.all(channels.map(async (channel) => channel.start?.())).then(() => shutdown)]);

  app.log.info("stopping: turns in flight will finish first; a second signal quits at once");
  stopping.abort();
  await Promise.all([app.engine.drain(), ...channels.map((channel) => channel.stop()), ...loops]);
  await app.engine.idle();
  await Promise.all(channels.map(async (channel) => channel.flush?.()));
}
