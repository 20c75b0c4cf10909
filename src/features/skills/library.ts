// Each user's own skills. Every query names the user.
import { type Clock, DAY } from "../../base/clock.ts";
import { invalid, notFound } from "../../base/errors.ts";
import { type Gist, rankerOf } from "../../engine/tools/cues.ts";
import type { Db } from "../../store/db.ts";
import type { User } from "../../store/users.ts";
import { asText, MAX_SKILLS, type Skill } from "./skill.ts";

const MAX_DRAFTS = 5;
/** As long as any approval lasts. */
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

export interface Summary {
  name: string;
  description: string;
  origin: "github" | "user";
  /** Its address at the pinned commit. */
  source: string | null;
  files: number;
  updated_at: number;
}

const LIVE = "user_id = ? AND draft_until IS NULL";
const SUMMARY = `name, description, origin,
  rtrim('https://github.com/' || source_repo || '/tree/' || source_sha || '/' || coalesce(source_path, ''), '/') AS source,
  (SELECT count(*) FROM user_skill_files WHERE skill_id = id) AS files, updated_at`;

export class Library {
  readonly #rankers = new Map<number, { skills: object[]; rank(gist: Gist): object[] }>();

  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  list(user: User): Summary[] {
    return this.db.all(`SELECT ${SUMMARY} FROM user_skills WHERE ${LIVE} ORDER BY name`, user.id);
  }

  names(user: User): string[] {
    return this.db
      .all<{ name: string }>(`SELECT name FROM user_skills WHERE ${LIVE} ORDER BY name`, user.id)
      .map(({ name }) => name);
  }

  /** Whether a message may be about one of the user's skills. */
  isAbout(user: User, gist: Gist): boolean {
    const sql = `SELECT name, description FROM user_skills WHERE ${LIVE}`;
    const skills = this.db.all<Pick<Skill, "name" | "description">>(sql, user.id);
    if (skills.length === 0) return false;
    const known = this.#rankers.get(user.id);
    const current = known && Bun.deepEquals(known.skills, skills) ? known : { skills, rank: rankerOf(skills) };
    this.#rankers.set(user.id, current);
    return current.rank(gist).length > 0;
  }

  open(user: User, name: string): Skill & Omit<Summary, "files"> {
    const row = this.db.get<Summary & { id: number; body: string }>(
      `SELECT id, body, ${SUMMARY} FROM user_skills WHERE ${LIVE} AND name = ?`,
      user.id,
      name,
    );
    if (!row)
      throw notFound(`the user has no skill named ${name}; they have: ${this.names(user).join(", ") || "none"}`);
    const files = this.db
      .all<{ path: string; size: number }>(
        "SELECT path, length(content) AS size FROM user_skill_files WHERE skill_id = ? ORDER BY path",
        row.id,
      )
      .map((file) => ({ ...file, read: async () => this.#content(row.id, file.path) }));
    return { ...row, files, version: `${row.id} ${row.updated_at}` };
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
    return this.db.transaction(() => {
      this.db.run("DELETE FROM user_skills WHERE draft_until <= ?", now);
      this.db.run(
        `DELETE FROM user_skills WHERE id IN
           (SELECT id FROM user_skills WHERE user_id = ? AND draft_until IS NOT NULL ORDER BY id DESC LIMIT -1 OFFSET ?)`,
        user.id,
        MAX_DRAFTS - 1,
      );
      const id = this.db.insert(
        `INSERT INTO user_skills (user_id, name, description, body, origin, source_repo, source_path, source_sha,
           draft_until, created_at, updated_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        user.id,
        name,
        description,
        body,
        source ? "github" : "user",
        source?.repo ?? null,
        source?.path ?? null,
        source?.commit ?? null,
        now + DRAFT_MS,
        now,
        now,
      );
      for (const [path, content] of files)
        this.db.run("INSERT INTO user_skill_files (skill_id, path, content) VALUES (?, ?, ?)", id, path, content);
      return id;
    });
  }

  /** Inside a transaction. Replaces a skill of the same name whole. */
  publish(user: User, draftId: number): { name: string; files: number } {
    const draft = this.db.get<Summary>(
      `SELECT ${SUMMARY} FROM user_skills WHERE id = ? AND user_id = ? AND draft_until IS NOT NULL`,
      draftId,
      user.id,
    );
    if (!draft) throw notFound("that download is no longer kept; install the skill again");
    if (this.replaces(user, draft.name)) this.remove(user, draft.name);
    this.db.run("UPDATE user_skills SET draft_until = NULL, updated_at = ? WHERE id = ?", this.clock.now(), draftId);
    return { name: draft.name, files: draft.files };
  }

  remove(user: User, name: string): boolean {
    return this.db.run(`DELETE FROM user_skills WHERE ${LIVE} AND name = ?`, user.id, name) > 0;
  }

  /** Text files are given as they are, and others in base64. */
  export(user: User): object[] {
    return this.db
      .all<Summary & { id: number }>(
        `SELECT id, body, ${SUMMARY} FROM user_skills WHERE ${LIVE} ORDER BY name`,
        user.id,
      )
      .map(({ id, ...skill }) => ({
        ...skill,
        files: this.db
          .all<{ path: string; content: Uint8Array }>(
            "SELECT path, content FROM user_skill_files WHERE skill_id = ?",
            id,
          )
          .map(({ path, content }) => {
            const text = asText(content);
            return text === undefined ? { path, base64: content.toBase64() } : { path, text };
          }),
      }));
  }
}
