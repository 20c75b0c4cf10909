import type { Db } from "./db.ts";

/** Values that belong to the whole installation and change while it runs. */
export class Settings {
  readonly #pseudonyms = new Map<number, string>();

  constructor(private readonly db: Db) {}

  get(name: string): string | undefined {
    return this.db.get<{ value: string }>("SELECT value FROM settings WHERE name = ?", name)?.value;
  }

  set(name: string, value: string | undefined): void {
    if (value === undefined) this.db.run("DELETE FROM settings WHERE name = ?", name);
    else this.db.run("INSERT OR REPLACE INTO settings (name, value) VALUES (?, ?)", name, value);
  }

  /** Stands for a user outside Athena. It is keyed with this installation's secret, so nobody can work back to the user. */
  pseudonym(userId: number): string {
    return this.#pseudonyms.getOrInsertComputed(userId, () =>
      new Bun.CryptoHasher("sha256", this.get("install_secret")).update(String(userId)).digest("hex").slice(0, 32),
    );
  }
}
