import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { AthenaError, notFound } from "../base/errors.ts";
import { moveDurably } from "../base/files.ts";
import { excerpt } from "../base/text.ts";
import { Db, explainStorage } from "./db.ts";

const LOCK_WAIT_MS = 30_000;

/** Looks at a database without creating, migrating or changing it. */
export function readDatabase<T>(path: string, read: (db: Db) => T): T {
  if (!existsSync(path)) throw notFound(`there is no database at ${path}`);
  let db: Db | undefined;
  try {
    db = new Db(path, { readonly: true, patienceMs: LOCK_WAIT_MS });
    return read(db);
  } catch (error) {
    throw explainStorage(error);
  } finally {
    db?.close();
  }
}

/** Reads every page. The `quick` check skips comparing each index with its table. */
export function checkIntegrity(db: Db, depth: "quick" | "integrity" = "integrity"): void {
  const [verdict] = Object.values(db.one<Record<string, string>>(`PRAGMA ${depth}_check(1)`));
  if (verdict !== "ok") throw new AthenaError("storage", `the database is damaged: ${excerpt(verdict ?? "", 200)}`);
}

/** Copies a consistent snapshot of a live database to a new file and reads it back. It never migrates the source, and never leaves part of a copy. */
export function backUp(source: string, destination: string): void {
  if (existsSync(destination)) throw new AthenaError("already_exists", `${destination} already exists`);
  const partial = `${destination}.${process.pid}.partial`;
  try {
    readDatabase(source, (db) => {
      mkdirSync(dirname(destination), { recursive: true, mode: 0o700 });
      writeFileSync(partial, "", { mode: 0o600 });
      db.run("VACUUM INTO ?", partial);
    });
    readDatabase(partial, (copy) => checkIntegrity(copy, "quick"));
    moveDurably(partial, destination);
  } finally {
    for (const suffix of ["", "-journal"]) rmSync(partial + suffix, { force: true });
  }
}
