import { type Clock, DAY } from "../base/clock.ts";
import { AthenaError } from "../base/errors.ts";
import { BYTES_IN_PARTS, PART_BYTES, readParts, requireRoom, writingParts } from "./blob-parts.ts";
import { blobSweep, NO_SESSION } from "./blob-sweep.ts";
import type { Chore, Chores } from "./chores.ts";
import type { Db } from "./db.ts";
import type { FileRef } from "./entries.ts";

export interface FileData {
  name: string;
  mime: string;
  bytes: Uint8Array;
}

interface OpenFile extends Omit<FileRef, "id"> {
  sessionId: string;
  /** Each is read when it is asked for. It throws rather than end early. */
  parts: Iterable<Uint8Array>;
}

/** How long a file that was sent to the user, or that has an address, can be read. */
export const KEPT_DAYS = 7;
const NEVER = Number.MAX_SAFE_INTEGER;

export function isLarge({ bytes }: FileData): boolean {
  return bytes.length > PART_BYTES;
}

/** Clearing up that meets a full disk or a shutdown is left to a later sweep, and is no failure of the work before it. */
async function unlessPostponed(clearUp: () => Promise<void>): Promise<void> {
  try {
    await clearUp();
  } catch (error) {
    if (!(error instanceof AthenaError)) throw error;
  }
}

export class Blobs {
  readonly sweeping: Chore;
  readonly #writtenAhead = new WeakMap<FileData, string>();

  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
    private readonly chores: Chores,
  ) {
    this.sweeping = blobSweep(db, clock);
  }

  /**
   * Writes the large ones in slices, so that adding these same objects then takes no time. Whichever has not been
   * added goes again when the result is disposed of, or when the process `owner` has died.
   */
  async writeAhead(files: readonly FileData[], owner: string): Promise<AsyncDisposable> {
    await using written = new AsyncDisposableStack();
    for (const file of files.filter(isLarge)) {
      requireRoom(this.db, file.bytes.length);
      const id = await this.db.commit(() =>
        this.#insert(NO_SESSION, { ...file, bytes: new Uint8Array() }, null, owner),
      );
      written.defer(() => this.#dropUnclaimed(id));
      await this.chores.finish([writingParts(this.db, id, file.bytes)]);
      this.#writtenAhead.set(file, id);
    }
    return written.move();
  }

  async #dropUnclaimed(id: string): Promise<void> {
    const unclaimed = "FROM blobs WHERE id = ? AND session_id = ?";
    await unlessPostponed(async () => {
      if (!this.db.get(`SELECT 1 ${unclaimed}`, id, NO_SESSION)) return;
      await this.db.commit(() => this.db.run(`DELETE ${unclaimed}`, id, NO_SESSION));
      await this.sweep();
    });
  }

  #insert(
    sessionId: string,
    { name, mime, bytes }: FileData,
    expiresAt: number | null,
    runId: string | null = null,
  ): string {
    const id = this.clock.newId();
    const sql =
      "INSERT INTO blobs (id, session_id, run_id, expires_at, name, mime, bytes) VALUES (?, ?, ?, ?, ?, ?, ?)";
    this.db.run(sql, id, sessionId, runId, expiresAt, name, mime, bytes);
    return id;
  }

  #add(sessionId: string, file: FileData, expiresAt: number | null): FileRef {
    const claimed = this.db.get<{ id: string }>(
      "UPDATE blobs SET session_id = ?, run_id = NULL, expires_at = ? WHERE id = ? AND session_id = ? RETURNING id",
      sessionId,
      expiresAt,
      this.#writtenAhead.get(file) ?? null,
      NO_SESSION,
    );
    const id = claimed?.id ?? this.#insert(sessionId, file, expiresAt);
    return { id, name: file.name, mime: file.mime, size: file.bytes.length };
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

  /** Its parts go in the next `sweep`. */
  remove(id: string | null): void {
    this.db.run("DELETE FROM blobs WHERE id = ?", id);
  }

  sweep(): Promise<void> {
    return unlessPostponed(() => this.chores.finish([this.sweeping]));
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

  async loadAt(sessionId: string, address: string): Promise<FileData | undefined> {
    const sql = "SELECT id FROM blobs WHERE session_id = ? AND address = ? AND expires_at > ?";
    const kept = this.db.get<{ id: string }>(sql, sessionId, address, this.clock.now());
    return kept && this.load(kept.id);
  }

  open(id: string): OpenFile | undefined {
    const row = this.db.get<FileData & { sessionId: string; inParts: number }>(
      `SELECT session_id AS sessionId, name, mime, bytes, ${BYTES_IN_PARTS} AS inParts FROM blobs WHERE id = ?`,
      id,
    );
    if (!row) return undefined;
    const { bytes, inParts, ...file } = row;
    return { ...file, size: inParts + bytes.length, parts: inParts > 0 ? readParts(this.db, id, inParts) : [bytes] };
  }

  /** For a small file, or a process that serves nobody else. */
  read(id: string): FileData | undefined {
    const file = this.open(id);
    return file && { name: file.name, mime: file.mime, bytes: Buffer.concat([...file.parts]) };
  }

  /** Others are served as it goes. */
  async load(id: string): Promise<FileData | undefined> {
    const file = this.open(id);
    return file && { name: file.name, mime: file.mime, bytes: Buffer.concat([...file.parts]) };
  }

  /** The size of a user's files that wait for their turns, or are in one. */
  passingBytes(userId: number): number {
    return this.db.one<{ bytes: number }>(
      `SELECT total(length(bytes) + ${BYTES_IN_PARTS}) AS bytes
       FROM blobs CROSS JOIN sessions ON sessions.id = session_id WHERE expires_at IS NULL AND user_id = ?`,
      userId,
    ).bytes;
  }
}
