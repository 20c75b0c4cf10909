import { Database, SQLiteError, type SQLQueryBindings, type Statement } from "bun:sqlite";
import { backoff, pause } from "../base/clock.ts";
import { AthenaError, systemCode } from "../base/errors.ts";

const PATIENCE_MS = 5000;
/** What a synchronous write waits while a lock is known to last, since it holds up the whole process. */
const BRIEF_PATIENCE_MS = 50;
const LOCKED = "the database is locked by another program";
const FIRST_RETRY_MS = 200;
const LAST_RETRY_MS = 10_000;
const SCRUB_AGAIN_MS = 30_000;

const CAUSES: ReadonlyArray<readonly [prefix: string, cause: string]> = [
  ["SQLITE_FULL", "the disk is full; free some space"],
  ["SQLITE_BUSY", LOCKED],
  ["SQLITE_IOERR", "the disk refused a read or a write; it may be full"],
  ["SQLITE_READONLY", "the database is read-only; check who owns the file and its folder"],
  ["SQLITE_CANTOPEN", "the database cannot be opened; check its path and permissions"],
  ["SQLITE_NOTADB", "the file is not a SQLite database"],
  ["SQLITE_CORRUPT", "the database is damaged; restore a backup"],
];

/** Names the cause of a fault in the database's surroundings. Any other error comes back as it is. */
export function explainStorage(error: unknown): unknown {
  if (!(error instanceof SQLiteError)) return error;
  const known = CAUSES.find(([prefix]) => error.code?.startsWith(prefix));
  return known ? new AthenaError("storage", known[1], { cause: error }) : error;
}

/** For an error as SQLite threw it. */
export function isLocked(error: unknown): boolean {
  return systemCode(error)?.startsWith("SQLITE_BUSY") ?? false;
}

export function isStorageFault(error: unknown): error is AthenaError {
  return error instanceof AthenaError && error.code === "storage";
}

/** An open transaction. What must not happen without the rest of one takes this as its first parameter. */
export interface Tx extends Pick<Db, "all" | "get" | "one" | "run" | "insert" | "afterCommit" | "scrub"> {
  readonly isOpen: true;
}

/**
 * SQLite compiles a statement again at every run if a parameter's value could change its plan. That is so for many
 * of a turn's queries, and adds half to its CPU. A unary plus hides the value from the planner.
 */
function withOpaqueParameters(sql: string): string {
  return sql.replace(/'[^']*'|\?/g, (token) => (token === "?" ? "+?" : token));
}

interface Queued {
  /** Does the work, and returns how to report its success once that is on disk. */
  work(tx: Tx): () => void;
  reject(error: unknown): void;
  deadline: number;
}

/** One connection. Transactions are synchronous and take the write lock first, so processes never deadlock. */
export class Db {
  readonly sqlite: Database;
  onCallbackError: (error: unknown) => void = console.error;
  readonly #statements = new Map<string, Statement>();
  readonly #patienceMs: number;
  /** Set from when a write has given up on a lock until one gets through. */
  #isLockedOut = false;
  #waits = true;
  #scrubAgain: Timer | undefined;
  #queue: Queued[] = [];
  #afterCommit: Array<() => void> = [];
  readonly #tx: Tx = {
    isOpen: true,
    all: this.all.bind(this),
    get: this.get.bind(this),
    one: this.one.bind(this),
    run: this.run.bind(this),
    insert: this.insert.bind(this),
    afterCommit: this.afterCommit.bind(this),
    scrub: this.scrub.bind(this),
  };

  constructor(path: string, { readonly = false, patienceMs = PATIENCE_MS } = {}) {
    this.sqlite = new Database(path, { strict: true, readonly, create: !readonly });
    this.#patienceMs = patienceMs;
  }

  /** Tries a locked database again each millisecond. SQLite's own timeout backs off, and sleeps through the gaps between commits. */
  #patiently<T>(attempt: () => T): T {
    let deadline: number | undefined;
    for (;;) {
      try {
        return attempt();
      } catch (error) {
        if (!isLocked(error) || !this.#waits) throw error;
        deadline ??= performance.now() + (this.#isLockedOut ? BRIEF_PATIENCE_MS : this.#patienceMs);
        if (performance.now() > deadline) {
          this.#isLockedOut = true;
          throw error;
        }
        Bun.sleepSync(1);
      }
    }
  }

  #prepared<Row>(sql: string): Statement<Row, SQLQueryBindings[]> {
    const statement = this.#statements.getOrInsertComputed(sql, () => this.sqlite.prepare(withOpaqueParameters(sql)));
    // oxlint-disable-next-line typescript/consistent-type-assertions -- the edge: STRICT tables vouch for each column's type
    return statement as Statement<Row, SQLQueryBindings[]>;
  }

  all<Row>(sql: string, ...params: SQLQueryBindings[]): Row[] {
    return this.#patiently(() => this.#prepared<Row>(sql).all(...params));
  }

  get<Row>(sql: string, ...params: SQLQueryBindings[]): Row | undefined {
    return this.#patiently(() => this.#prepared<Row>(sql).get(...params)) ?? undefined;
  }

  /** For a statement that always gives a row: an aggregate, or an insert with RETURNING. */
  one<Row>(sql: string, ...params: SQLQueryBindings[]): Row {
    const [row] = this.all<Row>(sql, ...params);
    if (row === undefined) throw new Error(`no row from: ${sql}`);
    return row;
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...params: SQLQueryBindings[]): number {
    return this.#patiently(() => this.#prepared(sql).run(...params)).changes;
  }

  /** Returns the new row's id. */
  insert(sql: string, ...params: SQLQueryBindings[]): number {
    return Number(this.#patiently(() => this.#prepared(sql).run(...params)).lastInsertRowid);
  }

  /** All of `work` or none of it. Inside another transaction it is a savepoint. */
  transaction<T>(work: (tx: Tx) => T): T {
    const nested = this.sqlite.inTransaction;
    try {
      this.run(nested ? "SAVEPOINT nested" : "BEGIN IMMEDIATE");
    } catch (error) {
      throw explainStorage(error);
    }
    return this.#complete(work, nested);
  }

  /** Begins a transaction, unless that would mean waiting for the lock. */
  #beginAtOnce(): boolean {
    this.#waits = false;
    try {
      this.run("BEGIN IMMEDIATE");
      return true;
    } catch (error) {
      if (isLocked(error)) return false;
      throw explainStorage(error);
    } finally {
      this.#waits = true;
    }
  }

  #complete<T>(work: (tx: Tx) => T, nested: boolean): T {
    const callbacksBefore = this.#afterCommit.length;
    this.#isLockedOut = false;
    let result: T;
    try {
      result = work(this.#tx);
      this.run(nested ? "RELEASE nested" : "COMMIT");
    } catch (error) {
      this.#afterCommit.length = callbacksBefore;
      if (this.sqlite.inTransaction) this.sqlite.run(nested ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK");
      throw explainStorage(error);
    }
    if (!nested) for (const callback of this.#afterCommit.splice(0)) this.#announce(callback);
    return result;
  }

  /** The commit stands, so a callback that fails must not undo its report or silence the others. */
  #announce(callback: () => void): void {
    try {
      callback();
    } catch (error) {
      this.onCallbackError(error);
    }
  }

  /** A transaction that shares its sync to disk with the others asked for in this turn of the event loop. It waits for a lock without holding up reads. */
  commit<T>(work: (tx: Tx) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#queue.length === 0) setImmediate(() => this.#flush());
      this.#queue.push({
        work: (tx) => {
          const result = work(tx);
          return () => resolve(result);
        },
        reject,
        deadline: performance.now() + this.#patienceMs,
      });
    });
  }

  /** Nothing if the write lock is free, or else a wait for it. Before synchronous writes, it keeps them from holding up the process. */
  whenWritable(): Promise<void> | undefined {
    if (!this.#beginAtOnce()) return this.commit(() => {});
    this.run("ROLLBACK");
    return undefined;
  }

  /** A `commit` that waits out a full disk or a lock, and tells `onFault` of each failed try. It gives up once the signal aborts. */
  async commitPatiently<T>(
    work: (tx: Tx) => T,
    signal: AbortSignal,
    onFault: (fault: AthenaError, failures: number) => void,
  ): Promise<T> {
    for (let failures = 0; ; failures++) {
      try {
        return await this.commit(work);
      } catch (error) {
        if (!isStorageFault(error)) throw error;
        onFault(error, failures);
        await pause(backoff(failures, FIRST_RETRY_MS, LAST_RETRY_MS), signal);
        if (signal.aborted) throw error;
      }
    }
  }

  #flush(): void {
    if (this.#queue.length === 0) return;
    try {
      if (this.#beginAtOnce()) return this.#commitQueue((work) => this.#complete(work, false));
    } catch (error) {
      for (const queued of this.#queue.splice(0)) queued.reject(error);
    }
    while (this.#queue[0] && this.#queue[0].deadline < performance.now()) {
      this.#isLockedOut = true;
      this.#queue.shift()?.reject(new AthenaError("storage", LOCKED));
    }
    if (this.#queue.length > 0) setTimeout(() => this.#flush(), 1);
  }

  #commitQueue(transact: (work: (tx: Tx) => Array<() => void>) => Array<() => void>): void {
    const batch = this.#queue.splice(0);
    const isolated = (queued: Queued): (() => void) => {
      try {
        return this.transaction((tx) => queued.work(tx));
      } catch (error) {
        // SQLite may have rolled the whole batch back.
        if (!this.sqlite.inTransaction) throw error;
        return () => queued.reject(error);
      }
    };
    try {
      const reports = transact((tx) =>
        batch.map((queued) => (batch.length === 1 ? queued.work(tx) : isolated(queued))),
      );
      for (const report of reports) report();
    } catch (error) {
      for (const queued of batch) queued.reject(error);
    }
  }

  /** Runs `callback` once the open transaction is on disk, never if it is rolled back, and at once if none is open. */
  afterCommit(callback: () => void): void {
    if (this.sqlite.inTransaction) this.#afterCommit.push(callback);
    else callback();
  }

  /** Deleted rows are zeroed in the file; this drops their copies from the write-ahead log too. */
  scrub(): void {
    if (!this.#afterCommit.includes(this.#truncateLog)) this.afterCommit(this.#truncateLog);
  }

  /** It never waits for a reader, such as a backup, but tries again later. */
  readonly #truncateLog = (): void => {
    clearTimeout(this.#scrubAgain);
    let done = false;
    try {
      this.sqlite.run("PRAGMA busy_timeout = 20");
      done = this.one<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)").busy === 0;
    } catch (error) {
      if (!isStorageFault(explainStorage(error))) throw error;
    } finally {
      this.sqlite.run("PRAGMA busy_timeout = 0");
    }
    if (!done) this.#scrubAgain = setTimeout(this.#truncateLog, SCRUB_AGAIN_MS).unref();
  };

  close(): void {
    clearTimeout(this.#scrubAgain);
    if (this.#queue.length > 0) this.#commitQueue((work) => this.transaction(work));
    for (const statement of this.#statements.values()) statement.finalize();
    this.sqlite.close();
  }
}
