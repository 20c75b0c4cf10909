// Each user's own skills. Every query names the user.
import * as v from "valibot";
import { type Clock, DAY } from "../../base/clock.ts";
import { invalid, notFound } from "../../base/errors.ts";
import type { Db, Tx } from "../../store/db.ts";
import type { User } from "../../store/users.ts";
import { asText, MAX_SKILLS, type Skill } from "./skill.ts";

const MAX_DRAFTS = 5;
/** A draft is kept as long as the approval that it waits for can last. */
const DRAFT_MS = DAY;

export interface Source {
  repo: string;
  path: string;
  commit: string;
}

export interface NewSkill extends Pick<Skill, "name" | "description" | "body"> {
  source?: Source;
  files?: ReadonlyMap<string, Uint8Array>;
}

/** The last three fields are null for one of the owner's skills. */
export const Summary = v.object({
  name: v.string(),
  description: v.string(),
  origin: v.picklist(["owner", "github", "user"]),
  source: v.nullable(v.pipe(v.string(), v.description("Its address on GitHub, at the commit that was installed"))),
  files: v.nullable(v.number()),
  updated_at: v.nullable(v.number()),
});
export type Summary = v.InferOutput<typeof Summary>;

/** The user's saved skills, without their drafts. */
const SAVED = "user_id = ? AND draft_until IS NULL";
const SUMMARY = `name, description, origin,
  rtrim('https://github.com/' || source_repo || '/tree/' || source_sha || '/' || coalesce(source_path, ''), '/') AS source,
  (SELECT count(*) FROM user_skill_files WHERE skill_id = id) AS files, updated_at`;

export class Library {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  list(user: User): Summary[] {
    return this.db.all(`SELECT ${SUMMARY} FROM user_skills WHERE ${SAVED} ORDER BY name`, user.id);
  }

  names(user: User): string[] {
    return this.list(user).map(({ name }) => name);
  }

  open(user: User, name: string): Skill & Omit<Summary, "files"> {
    const sql = `SELECT id, body, ${SUMMARY} FROM user_skills WHERE ${SAVED} AND name = ?`;
    const row = this.db.get<Summary & { id: number; body: string }>(sql, user.id, name);
    if (!row)
      throw notFound(`the user has no skill named ${name}; they have: ${this.names(user).join(", ") || "none"}`);
    const files = this.#files(row.id).map((file) => ({ ...file, read: async () => this.#content(row.id, file.path) }));
    return { ...row, files, version: `${row.id} ${row.updated_at}` };
  }

  #files(id: number): Array<{ path: string; size: number }> {
    return this.db.all(
      "SELECT path, length(content) AS size FROM user_skill_files WHERE skill_id = ? ORDER BY path",
      id,
    );
  }

  #content(id: number, path: string): Uint8Array {
    const sql = "SELECT content FROM user_skill_files WHERE skill_id = ? AND path = ?";
    return this.db.one<{ content: Uint8Array }>(sql, id, path).content;
  }

  /** Throws if the user has no room for it. True if it would take the place of one of theirs. */
  replaces(user: User, name: string): boolean {
    const names = this.names(user);
    if (names.includes(name)) return true;
    if (names.length >= MAX_SKILLS) throw invalid(`a user keeps at most ${MAX_SKILLS} skills; remove one first`);
    return false;
  }

  /** Keeps a skill out of sight until `publish`, so that what is saved is exactly what the user was shown. */
  draft(user: User, { name, description, body, source, files = new Map() }: NewSkill): number {
    const now = this.clock.now();
    const provenance = { origin: source ? "github" : "user", repo: null, path: null, commit: null, ...source };
    return this.db.transaction((tx) => {
      tx.run("DELETE FROM user_skills WHERE draft_until <= ?", now);
      tx.run(
        `DELETE FROM user_skills WHERE id IN
           (SELECT id FROM user_skills WHERE user_id = ? AND draft_until IS NOT NULL ORDER BY id DESC LIMIT -1 OFFSET ?)`,
        user.id,
        MAX_DRAFTS - 1,
      );
      const id = tx.insert(
        `INSERT INTO user_skills (user_id, name, description, body, origin, source_repo, source_path, source_sha,
           draft_until, created_at, updated_at)
         VALUES ($user, $name, $description, $body, $origin, $repo, $path, $commit, $until, $now, $now)`,
        { user: user.id, name, description, body, ...provenance, until: now + DRAFT_MS, now },
      );
      for (const [path, content] of files)
        tx.run("INSERT INTO user_skill_files (skill_id, path, content) VALUES (?, ?, ?)", id, path, content);
      return id;
    });
  }

  /** Makes a draft one of the user's skills, in place of any that has its name. */
  publish(tx: Tx, user: User, draftId: number): Pick<Summary, "name" | "files"> {
    const sql = `SELECT ${SUMMARY} FROM user_skills WHERE id = ? AND user_id = ? AND draft_until IS NOT NULL`;
    const draft = tx.get<Summary>(sql, draftId, user.id);
    if (!draft) throw notFound("that download is no longer kept; install the skill again");
    if (this.replaces(user, draft.name)) this.remove(tx, user, draft.name);
    tx.run("UPDATE user_skills SET draft_until = NULL, updated_at = ? WHERE id = ?", this.clock.now(), draftId);
    return { name: draft.name, files: draft.files };
  }

  remove(tx: Tx, user: User, name: string): boolean {
    return tx.run(`DELETE FROM user_skills WHERE ${SAVED} AND name = ?`, user.id, name) > 0;
  }

  /** Text files are given as they are, and others in base64. */
  export(user: User): object[] {
    const sql = `SELECT id, body, ${SUMMARY} FROM user_skills WHERE ${SAVED} ORDER BY name`;
    return this.db.all<Summary & { id: number }>(sql, user.id).map(({ id, ...skill }) => ({
      ...skill,
      files: this.#files(id).map(({ path }) => {
        const content = this.#content(id, path);
        const text = asText(content);
        return text === undefined ? { path, base64: content.toBase64() } : { path, text };
      }),
    }));
  }
}
