import { closeSync, existsSync, fsyncSync, linkSync, mkdirSync, openSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { AthenaError, notFound } from "../base/errors.ts";
import { Db, explainStorage } from "./db.ts";

const LOCK_WAIT_MS = 30_000;

/** Copies a consistent snapshot of a live database to a new file. It never migrates the source, and never leaves part of a copy. */
export function backUp(source: string, destination: string): void {
  if (!existsSync(source)) throw notFound(`there is no database at ${source}`);
  if (existsSync(destination)) throw new AthenaError("already_exists", `${destination} already exists`);
  mkdirSync(dirname(destination), { recursive: true, mode: 0o700 });
  const partial = `${destination}.${process.pid}.partial`;
  const file = openSync(partial, "w", 0o600);
  let db: Db | undefined;
  try {
    db = new Db(source, { readonly: true });
    db.run(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
    db.run("VACUUM INTO ?", partial);
    fsyncSync(file);
    // Unlike a rename, a link refuses a file that appeared in the meantime.
    linkSync(partial, destination);
  } catch (error) {
    throw explainStorage(error);
  } finally {
    db?.close();
    closeSync(file);
    rmSync(partial, { force: true });
  }
}
