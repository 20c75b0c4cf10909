import { type Clock, DAY } from "../base/clock.ts";
import type { Db } from "./db.ts";
import type { FileRef } from "./entries.ts";

export interface FileData {
  name: string;
  mime: string;
  bytes: Uint8Array;
}

/** How long a file sent to the user can be downloaded. */
const KEPT_MS = 7 * DAY;

export class Blobs {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  #add(sessionId: string, { name, mime, bytes }: FileData, expiresAt: number | null): FileRef {
    const id = this.clock.newId();
    this.db.run(
      "INSERT INTO blobs (id, session_id, expires_at, name, mime, bytes) VALUES (?, ?, ?, ?, ?, ?)",
      id,
      sessionId,
      expiresAt,
      name,
      mime,
      bytes,
    );
    return { id, name, mime, size: bytes.byteLength };
  }

  /** Kept until the run that it is later tied to ends. */
  addPassing(sessionId: string, file: FileData): FileRef {
    return this.#add(sessionId, file, null);
  }

  addForUser(sessionId: string, file: FileData): FileRef {
    const now = this.clock.now();
    this.db.run(
      "DELETE FROM blobs WHERE expires_at < ? AND id NOT IN (SELECT payload ->> '$.file.id' FROM outbox WHERE payload ->> '$.kind' = 'file')",
      now,
    );
    return this.#add(sessionId, file, now + KEPT_MS);
  }

  tieToRun(files: readonly FileRef[], runId: string): void {
    for (const { id } of files) this.db.run("UPDATE blobs SET run_id = ? WHERE id = ?", runId, id);
  }

  releaseRun(sessionId: string, runId: string): void {
    this.db.run("DELETE FROM blobs WHERE session_id = ? AND run_id = ?", sessionId, runId);
  }

  read(id: string): (FileData & { sessionId: string }) | undefined {
    return this.db.get("SELECT session_id AS sessionId, name, mime, bytes FROM blobs WHERE id = ?", id);
  }
}
