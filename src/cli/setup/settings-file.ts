import { existsSync } from "node:fs";
import { join } from "node:path";
import { readSettings, saveSettings } from "../../base/env-file.ts";
import { invalid } from "../../base/errors.ts";
import { type Config, configFrom, SETTINGS } from "../../config.ts";
import type { Host } from "../host.ts";

export type Settings = Readonly<Record<string, string>>;

const SECRET_NAME = /_(KEY|TOKEN)$/;

/** The settings file, and the changes to it that have been accepted so far. */
export class SettingsFile {
  readonly path: string;
  saved: Settings;
  readonly #environment: Config["environment"];
  #changes: Settings = {};

  /** A `./.env` with none of Athena's settings is some other program's, and no place for Athena's secrets. */
  constructor({ envFile: named }: Pick<Host, "envFile">, { envFile, home, environment }: Config) {
    const isOurs = envFile && (named || Object.keys(readSettings(envFile)).some((name) => name in SETTINGS.entries));
    this.path = isOurs ? envFile : join(home, ".env");
    this.saved = existsSync(this.path) ? readSettings(this.path) : {};
    this.#environment = environment;
  }

  /** Those of these settings that only the environment has, and that a service would therefore lack. */
  unsaved(names: readonly string[]): Settings {
    const missing = names.filter((name) => this.#environment[name] && !this.saved[name]);
    return Object.fromEntries(missing.map((name) => [name, this.#environment[name] ?? ""]));
  }

  /** Throws if a value is malformed, or would overwrite a secret. */
  preview(more: Settings = {}): Config {
    const isChanged = (name: string): boolean => name in more && more[name] !== this.saved[name];
    // Another server must not be sent the key that was saved for this one.
    const guarded = (name: string): boolean =>
      isChanged(name) || (name === "ATHENA_MODEL_KEY" && isChanged("ATHENA_MODEL_URL"));
    const secret = Object.keys(this.saved).find((name) => SECRET_NAME.test(name) && this.saved[name] && guarded(name));
    if (secret) throw invalid(`${this.path} already has ${secret}, which is never overwritten; remove that line first`);
    return configFrom({ ...this.saved, ...this.#environment, ...this.#changes, ...more });
  }

  /** Takes these out of the file, once it is saved. */
  forget(names: readonly string[]): void {
    const blanks = Object.fromEntries(names.filter((name) => this.saved[name]).map((name) => [name, ""]));
    this.saved = { ...this.saved, ...blanks };
    this.accept(blanks);
  }

  accept(more: Settings): void {
    this.#changes = { ...this.#changes, ...more };
  }

  save(): void {
    saveSettings(this.path, this.#changes);
  }
}
