import { constants, Database, type SQLQueryBindings } from "bun:sqlite";
import { existsSync, realpathSync, statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { invalid, messageOf, notFound } from "../../base/errors.ts";
import { explainStorage } from "../../store/db.ts";
import { APPLICATION_ID } from "../../store/open.ts";

const OLDEST = 13;
const NEWEST = 16;

/** One snapshot of a Rust Athena's database, which is never written to. */
export class Source implements Disposable {
  readonly #db: Database;

  constructor(given: string) {
    if (!statSync(given, { throwIfNoEntry: false })?.isFile()) throw notFound(`there is no file at ${given}`);
    const path = realpathSync(given);
    // With no log beside it the file is at rest. Saying so keeps SQLite from creating one, even in a read-only folder.
    const uri = `${pathToFileURL(path).href}${existsSync(`${path}-wal`) ? "" : "?immutable=1"}`;
    try {
      this.#db = new Database(uri, constants.SQLITE_OPEN_READONLY | constants.SQLITE_OPEN_URI);
      this.#db.run("PRAGMA busy_timeout = 5000; BEGIN");
      this.#checkVersion();
    } catch (error) {
      throw invalid(`${given} cannot be imported: ${messageOf(explainStorage(error))}`);
    }
  }

  #checkVersion(): void {
    if (this.number("PRAGMA application_id") === APPLICATION_ID)
      throw invalid("it is this Athena's own format; use `athena restore`");
    const hasMessages = this.number("SELECT count(*) FROM pragma_table_info('messages') WHERE name = 'json'") > 0;
    if (!hasMessages) throw invalid("it is not a database of the Rust Athena");
    const version = this.number("PRAGMA user_version");
    if (version < OLDEST)
      throw invalid(
        `it has version ${version}; first open it with a newer Rust Athena, which upgrades it to ${OLDEST} or later`,
      );
    if (version > NEWEST) throw invalid(`it has version ${version}, and this build reads ${OLDEST} to ${NEWEST}`);
  }

  all<Row>(sql: string, ...params: SQLQueryBindings[]): Row[] {
    return this.#db.query<Row, SQLQueryBindings[]>(sql).all(...params);
  }

  number(sql: string, ...params: SQLQueryBindings[]): number {
    return Number(this.#db.query(sql).values(...params)[0]?.[0]);
  }

  /** 0 for a table that this version lacks. */
  count(table: string): number {
    const exists = this.number("SELECT count(*) FROM sqlite_schema WHERE name = ?", table) > 0;
    return exists ? this.number(`SELECT count(*) FROM ${table}`) : 0;
  }

  [Symbol.dispose](): void {
    this.#db.close();
  }
}
