import type { Clock } from "../base/clock.ts";
import type { Messenger } from "../channels/chat/messenger.ts";
import type { Config } from "../config.ts";
import type { Tool } from "../engine/tools/tool.ts";
import type { App } from "../features/app.ts";
import type { Feature } from "../features/feature.ts";
import type { Provider } from "../model/provider.ts";
import type { Store } from "../store/index.ts";
import type { User } from "../store/users.ts";
import type { Role } from "../telemetry/index.ts";

/** What evals and tests put in place of the real thing. */
export interface Substitutes {
  clock?: Clock;
  provider?: Provider;
  tools?: readonly Tool[];
  messengers?: readonly Messenger[];
  /** False for a replay, whose recording holds no summary call. */
  compaction?: boolean;
  /** How often the other processes are asked whether they still answer. */
  pingMs?: number;
}

export type Loop = Pick<Feature, "name" | "background">;

/** What `main.ts` hands to the commands. */
export interface Wiring {
  /** Builds an Athena, which the caller closes. */
  wire(config: Config, role: Role, substitutes?: Substitutes): Promise<App>;
  /** Their number is the database format of this build. */
  migrations: readonly string[];
  messengers: readonly Messenger[];
  serveHttp(app: App, address: string): Promise<{ url: string; close(): Promise<void> }>;
  loopsOf(app: App): Promise<Loop[]>;
}

/** What a command may ask for. Each part is loaded on first use and closed when the command ends. */
export interface Host extends Wiring {
  /** The file that `--env-file` named. */
  envFile: string | undefined;
  /** The identity that `--user` named. */
  userFlag: string | undefined;
  config(): Promise<Config>;
  /** Reads the settings again, after a command has written them. */
  reloadConfig(): Promise<Config>;
  store(): Promise<Store>;
  /** The owner, unless `--user` names another. */
  user(): Promise<User>;
  app(role?: Role): Promise<App>;
  close(): Promise<void>;
}

export function createHost(flags: Pick<Host, "envFile" | "userFlag">, wiring: Wiring): Host {
  const { wire, migrations } = wiring;
  let config: Config | undefined;
  let store: Store | undefined;
  let app: App | undefined;
  /** The settings, once no upgrade, restore or older build has the database. */
  const settled = async (): Promise<Config> => {
    const current = await host.config();
    await (await import("../ops/maintenance.ts")).awaitMaintenance(current.database);
    if ((await import("../store/open.ts")).isOutdated(current.database, migrations.length))
      await (await import("../ops/running.ts")).refuseToMigrateUnderOthers(current, migrations.length);
    return current;
  };
  const host: Host = {
    ...flags,
    ...wiring,
    config: async (): Promise<Config> => config ?? host.reloadConfig(),
    async reloadConfig(): Promise<Config> {
      config = (await import("../config.ts")).loadConfig(flags.envFile);
      return config;
    },
    async store(): Promise<Store> {
      if (app) return app.store;
      const [{ openStore }, { systemClock }] = await Promise.all([
        import("../store/index.ts"),
        import("../base/clock.ts"),
      ]);
      store ??= openStore(await settled(), systemClock, migrations);
      return store;
    },
    async user(): Promise<User> {
      const { OWNER, parseIdentity } = await import("../store/users.ts");
      const identity = flags.userFlag === undefined ? undefined : parseIdentity(flags.userFlag);
      return identity ? (await host.store()).users.findOrCreate(identity) : OWNER;
    },
    async app(role: Role = "cli"): Promise<App> {
      app ??= await wire(await settled(), role);
      return app;
    },
    async close(): Promise<void> {
      await app?.close();
      store?.db.close();
      app = store = undefined;
    },
  };
  return host;
}
