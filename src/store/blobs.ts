import { type Clock, DAY } from "../base/clock.ts";
import { AthenaError } from "../base/errors.ts";
import { freeBytes } from "../base/files.ts";
import type { Db } from "./db.ts";
import type { FileRef } from "./entries.ts";

export interface FileData {
  name: string;
  mime: string;
  bytes: Uint8Array;
}

/** How long a file that was sent to the user, or that has an address, can be read. */
export const KEPT_DAYS = 7;
const NEVER = Number.MAX_SAFE_INTEGER;
const LARGE_BYTES = 1024 * 1024;
const SPARE_BYTES = 16 * 1024 * 1024;

export class Blobs {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  #add(sessionId: string, { name, mime, bytes }: FileData, expiresAt: number | null): FileRef {
    // Writing or erasing a file puts a second copy in the log, so one that filled the disk could never go.
    if (bytes.length > LARGE_BYTES && freeBytes(this.db.sqlite.filename) < 2 * bytes.length + SPARE_BYTES)
      throw new AthenaError("storage", "the disk is too full for this file; free some space");
    const id = this.clock.newId();
    const sql = "INSERT INTO blobs (id, session_id, expires_at, name, mime, bytes) VALUES (?, ?, ?, ?, ?, ?)";
    this.db.run(sql, id, sessionId, expiresAt, name, mime, bytes);
    return { id, name, mime, size: bytes.length };
  }

  get #keptUntil(): number {
    return this.clock.now() + KEPT_DAYS * DAY;
  }

  /** Kept until the run that it is later tied to ends. */
  addPassing(sessionId: string, file: FileData): FileRef {
    return this.#add(sessionId, file, null);
  }

  addForUser(sessionId: string, file: FileData): FileRef {
    return this.#add(sessionId, file, this.#keptUntil);
  }

  /** Kept until it is removed, or its session is. */
  addLasting(sessionId: string, file: FileData): FileRef {
    return this.#add(sessionId, file, NEVER);
  }

  remove(id: string | null): void {
    this.db.run("DELETE FROM blobs WHERE id = ?", id);
  }

  tieToRun(files: readonly FileRef[], runId: string): void {
    for (const { id } of files) this.db.run("UPDATE blobs SET run_id = ? WHERE id = ?", runId, id);
  }

  releaseRun(sessionId: string, runId: string): void {
    this.db.run("DELETE FROM blobs WHERE session_id = ? AND run_id = ?", sessionId, runId);
  }

  /** Lets a passing blob outlive its run. */
  keepAt(id: string, address: string): void {
    this.db.run(
      "UPDATE blobs SET run_id = NULL, expires_at = ?, address = ? WHERE id = ?",
      this.#keptUntil,
      address,
      id,
    );
  }

  readAt(sessionId: string, address: string): FileData | undefined {
    const sql = "SELECT name, mime, bytes FROM blobs WHERE session_id = ? AND address = ? AND expires_at > ?";
    return this.db.get(sql, sessionId, address, this.clock.now());
  }

  read(id: string): (FileData & { sessionId: string }) | undefined {
    return this.db.get("SELECT session_id AS sessionId, name, mime, bytes FROM blobs WHERE id = ?", id);
  }

  /** The size of a user's files that wait for their turns, or are in one. */
  passingBytes(userId: number): number {
    return this.db.one<{ bytes: number }>(
      `SELECT total(length(bytes)) AS bytes
       FROM blobs CROSS JOIN sessions ON sessions.id = session_id WHERE expires_at IS NULL AND user_id = ?`,
      userId,
    ).bytes;
  }
}
