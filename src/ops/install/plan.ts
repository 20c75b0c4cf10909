// An installation is a list of steps, so that a dry run shows exactly what a real one does. Each is safe to repeat.
import { chmodSync, copyFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { saveSettings } from "../../base/env-file.ts";
import { AthenaError } from "../../base/errors.ts";
import { moveDurably } from "../../base/files.ts";
import type { Variables } from "../../config.ts";
import type { Layout } from "./layout.ts";
import { commandScript, deployKeyLine, unitFile } from "./templates.ts";

export interface Step {
  does: string;
  /** The file that it writes. */
  content?: string;
  run(): void;
}

export interface Installation {
  /** The binary to copy. */
  source: string;
  /** What a new settings file starts with. */
  settings: Readonly<Record<string, string>>;
  publicKey: string | undefined;
}

const USER_EXISTS = 9;

export class Planner {
  constructor(
    private readonly layout: Layout,
    private readonly environment: Variables,
  ) {}

  #program(words: string[], alsoFine?: number): Step {
    return {
      does: `Run ${words.join(" ").replace("*", "'*'")}`,
      run: () => {
        const { exitCode, stderr } = Bun.spawnSync(words, { env: this.environment });
        if (exitCode !== 0 && exitCode !== alsoFine)
          throw new AthenaError("unavailable", `${words.join(" ")} failed: ${stderr.toString().trim()}`);
      },
    };
  }

  #file(path: string, mode: number, content: string): Step {
    return {
      does: `Write ${path}`,
      content,
      run() {
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(`${path}.partial`, content);
        chmodSync(`${path}.partial`, mode);
        moveDurably(`${path}.partial`, path);
      },
    };
  }

  /** Filled first and handed over afterwards, and never entered again: the user could have planted links in it for root to follow. */
  #userFolder(path: string, holding: string, mode: number, fill: (folder: string) => void): Step[] {
    if (existsSync(path)) return [];
    const partial = `${path}.partial`;
    const run = (): void => {
      rmSync(partial, { recursive: true, force: true });
      mkdirSync(dirname(path), { recursive: true });
      mkdirSync(partial, { mode });
      fill(partial);
      this.#program(["chown", "-R", `${this.layout.name}:`, partial]).run();
      moveDurably(partial, path);
    };
    return [{ does: `Create ${path} for ${this.layout.name}, with ${holding}`, run }];
  }

  install({ source, settings, publicKey }: Installation): Step[] {
    const { layout } = this;
    // sshd runs a forced command through the user's shell, and may refuse a locked account; `*` matches no password.
    const account = ["--system", "--user-group", "--no-create-home", "--shell", "/bin/sh", "--password", "*"];
    return [
      this.#program(["useradd", ...account, "--home-dir", layout.login, layout.name], USER_EXISTS),
      ...this.#userFolder(layout.bin, "a copy of this binary", 0o755, (folder) => {
        copyFileSync(source, join(folder, "athena"));
        chmodSync(join(folder, "athena"), 0o755);
      }),
      ...this.#userFolder(layout.home, "its settings in .env", 0o700, (folder) =>
        saveSettings(join(folder, ".env"), { ATHENA_ADDR: layout.address, ...settings }),
      ),
      this.#file(layout.command, 0o755, commandScript(layout)),
      this.#file(layout.unit, 0o644, unitFile(layout)),
      ...(publicKey === undefined ? [] : [this.#file(layout.authorizedKeys, 0o644, deployKeyLine(layout, publicKey))]),
      this.#program(["systemctl", "daemon-reload"]),
      this.#program(["systemctl", "enable", layout.name]),
    ];
  }

  start(): Step {
    return this.#program(["systemctl", "start", this.layout.name]);
  }

  /** The data stays, and so does the user who owns it. */
  uninstall(): Step[] {
    const { name, unit, command, login } = this.layout;
    const removals = [unit, command, login]
      .filter((path) => existsSync(path))
      .map((path) => ({ does: `Remove ${path}`, run: () => rmSync(path, { recursive: true }) }));
    if (!existsSync(unit)) return removals;
    return [
      this.#program(["systemctl", "disable", "--now", name]),
      ...removals,
      this.#program(["systemctl", "daemon-reload"]),
    ];
  }
}
