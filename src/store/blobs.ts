import { type Clock, DAY } from "../base/clock.ts";
import { isDiskLow } from "../base/disk-reserve.ts";
import { AthenaError } from "../base/errors.ts";
import type { Db } from "./db.ts";
import type { FileRef } from "./entries.ts";
import { OWNER } from "./users.ts";

export interface FileData {
  name: string;
  mime: string;
  bytes: Uint8Array;
}

/** How long a file that was sent to the user, or that has an address, can be read. */
export const KEPT_DAYS = 7;
const NEVER = Number.MAX_SAFE_INTEGER;
const MIB = 1024 * 1024;
/** A file counts as at least this much, which bounds their number too. */
const LEAST_BYTES = 64 * 1024;

export class Blobs {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
    private readonly userLimitMb: number,
  ) {}

  /** Why these files cannot be stored in the session, if so. */
  refusal(sessionId: string, files: readonly FileData[]): AthenaError | undefined {
    const adding = files.reduce((sum, { bytes }) => sum + Math.max(bytes.length, LEAST_BYTES), 0);
    const { userId, stored } = this.db.one<{ userId: number; stored: number }>(
      `SELECT user_id AS userId, (
         SELECT total(max(length(bytes), ${LEAST_BYTES})) FROM blobs CROSS JOIN sessions ON sessions.id = session_id
         WHERE sessions.user_id = own.user_id AND coalesce(expires_at > ?2, TRUE)
       ) AS stored FROM sessions AS own WHERE id = ?1`,
      sessionId,
      this.clock.now(),
    );
    if (stored + adding > this.userLimitMb * MIB) {
      const way = `Files go after ${KEPT_DAYS} days, or with their session, or the owner can raise ATHENA_USER_FILES_MB`;
      return new AthenaError("limit", `your stored files would be over the limit of ${this.userLimitMb} MB. ${way}`);
    }
    // Writing or erasing a file puts a second copy in the log, so one that filled the disk could never go.
    const isOwners = userId === OWNER.id;
    if (!isDiskLow(this.db.sqlite.filename, isOwners ? "last" : "first", 2 * adding)) return undefined;
    // A storage fault is waited out, and nothing may wait for a guest's file.
    return new AthenaError(isOwners ? "storage" : "limit", "the disk is too full for this file; free some space");
  }

  #add(sessionId: string, file: FileData, expiresAt: number | null): FileRef {
    const refusal = this.refusal(sessionId, [file]);
    if (refusal) throw refusal;
    const { name, mime, bytes } = file;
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
