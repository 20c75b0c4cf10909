// Starts bubblewrap sandboxes, watches what they use, and keeps their volumes.
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, readdirSync, rmSync } from "node:fs";
import { rmdir } from "node:fs/promises";
import { join } from "node:path";
import { Destinations } from "../../base/destinations.ts";
import { AthenaError, messageOf } from "../../base/errors.ts";
import type { Config } from "../../config.ts";
import { MIB, type Sandbox, type SandboxSpec, WORKSPACE } from "../sandbox.ts";
import { Box } from "./box.ts";
import initScript from "./init.sh" with { type: "text" };
import { Init } from "./init.ts";
import { furnishings, isolation, PROXY_PORT, tmpfs, trust } from "./layout.ts";
import { proofFile, systemProgram, volumeFolder } from "./paths.ts";
import type { ProcessTable } from "./process-table.ts";
import { startProxy } from "./proxy.ts";
import { MAX_TASKS, overuse, VolumeMeter, WATCH_MS } from "./watchdog.ts";

/** Folders and empty files take room too, and no limit of the kernel's stops them. */
const FULL_GROWTH_BYTES = 4 * MIB;
const ERASE_ATTEMPTS = 20;

export class Bubblewrap {
  readonly #bwrap = systemProgram("bwrap") ?? "/usr/bin/bwrap";
  readonly #meters = new Map<string, VolumeMeter>();
  readonly #destinations: Destinations;
  readonly #runFolder: string;

  constructor(private readonly config: Config) {
    this.#destinations = new Destinations(config);
    this.#runFolder = join(config.home, "run", "boxes");
    mkdirSync(this.#runFolder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(this.#runFolder)) {
      const leftByCrash = !existsSync(`/proc/${Number.parseInt(name, 10)}`);
      if (leftByCrash) rmSync(join(this.#runFolder, name), { recursive: true, force: true });
    }
  }

  #folderOf(volume: string): string {
    const folder = volumeFolder(this.config, volume);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }

  /** Runs a program over a volume, in a sandbox of its own where no file's mode can hide anything from it. */
  #overVolume(volume: string, ...argv: string[]): Promise<string> {
    const access = ["--cap-add", "CAP_DAC_OVERRIDE", "--bind", this.#folderOf(volume), WORKSPACE];
    const command = [this.#bwrap, ...isolation(this.config), ...access, "--setenv", "PATH", "/usr/bin:/bin", "--"];
    return Bun.spawn([...command, ...argv], { env: {}, cwd: "/", stderr: "ignore" }).stdout.text();
  }

  #meterOf(volume: string): VolumeMeter {
    const size = async (): Promise<number> =>
      Number.parseInt(await this.#overVolume(volume, "du", "-sB1", WORKSPACE), 10) || 0;
    // This also makes the folder again, in case another process has erased it.
    const folder = this.#folderOf(volume);
    return this.#meters.getOrInsertComputed(
      volume,
      () => new VolumeMeter(folder, this.config.ATHENA_WORKSPACE_MB, size),
    );
  }

  #command(
    { volumes = [], shown = [], forwards = [], env = {} }: SandboxSpec,
    folder: string,
    full: boolean,
  ): string[] {
    const { ATHENA_SANDBOX_MEMORY_MB: memoryMb, ATHENA_WORKSPACE_MB: volumeMb } = this.config;
    const ways = [{ socket: join(folder, "proxy"), port: PROXY_PORT }, ...forwards];
    return [
      this.#bwrap,
      ...isolation(this.config),
      ...furnishings(folder),
      ...trust(folder, this.config),
      ...Object.entries(env).flatMap((pair) => ["--setenv", ...pair]),
      ...(volumes.some(({ at }) => at === WORKSPACE) ? [] : tmpfs(WORKSPACE, 64)),
      ...volumes.flatMap(({ name, at }) => ["--bind", this.#folderOf(name), at]),
      ...shown.flatMap(({ host, at }) => ["--ro-bind", host, at]),
      ...ways.flatMap(({ socket, port }) => ["--ro-bind", socket, `/run/forward/${port}`]),
      ..."--remount-ro /dev --remount-ro / --chdir / --as-pid-1 --info-fd 3 --".split(" "),
      ...["prlimit", `--nproc=${MAX_TASKS}`, "--core=0", `--fsize=${full ? 0 : volumeMb * MIB}`],
      // Runtimes reserve far more than they use, so this only stops one huge allocation from outrunning the watchdog.
      `--data=${Math.max(2 * memoryMb, 4096) * MIB}`,
      ...["bash", "--norc", "-c", initScript, "init", ...ways.map(({ port }) => String(port))],
    ];
  }

  #watch(init: Init, processes: ProcessTable, meters: readonly VolumeMeter[], beganFull: boolean): void {
    const { ATHENA_SANDBOX_MEMORY_MB: memoryMb } = this.config;
    const size = (): number => meters.reduce((sum, meter) => sum + meter.size, 0);
    const sizeAtStart = size();
    const look = async (): Promise<void> => {
      const reason = overuse(processes, memoryMb);
      if (reason) return init.stop(reason);
      await Promise.all(meters.map((meter) => meter.update()));
      const full = meters.find((meter) => meter.full)?.full;
      if (beganFull && !full) init.stop("the workspace has room again, so files can be written");
      else if (full && (!beganFull || size() > sizeAtStart + FULL_GROWTH_BYTES))
        init.stop(`${full}. Delete files: until then, none can be written`);
    };
    const timer = setInterval(() => {
      look().catch((error: unknown) => init.stop(`its watchdog failed (${messageOf(error)})`));
    }, WATCH_MS);
    void init.gone.then(() => clearInterval(timer));
  }

  async start(spec: SandboxSpec): Promise<Sandbox> {
    const meters = (spec.volumes ?? []).map(({ name }) => this.#meterOf(name));
    await Promise.all(meters.filter(({ full }) => full).map((meter) => meter.update()));
    const full = meters.some((meter) => meter.full);
    const folder = mkdtempSync(join(this.#runFolder, `${process.pid}-`));
    const proxy = await startProxy(join(folder, "proxy"), this.#destinations, spec.network);
    const info = openSync(join(folder, "info"), "w");
    const init = new Init(this.#command(spec, folder, full), folder, info);
    closeSync(info);
    const cleared = init.gone.then(() => {
      proxy.close();
      rmSync(folder, { recursive: true, force: true });
    });
    const processes = await init.processes.catch((error: unknown) => {
      rmSync(proofFile(this.config), { force: true });
      throw error;
    });
    this.#watch(init, processes, meters, full);
    return new Box(init, proxy, cleared);
  }

  /** A sandbox ends with the process that started it. */
  async resume(): Promise<undefined> {}

  /** The folder goes too, so a sandbox that is still on its way out can write no more. */
  async erase(volume: string): Promise<void> {
    this.#meters.delete(volume);
    for (let attempt = 1; existsSync(volumeFolder(this.config, volume)); attempt++) {
      await this.#overVolume(volume, "find", WORKSPACE, "-mindepth", "1", "-delete");
      await rmdir(volumeFolder(this.config, volume)).catch((error: unknown) => {
        if (attempt === ERASE_ATTEMPTS)
          throw new AthenaError("unavailable", `some files could not be deleted: ${messageOf(error)}`);
      });
    }
  }
}
