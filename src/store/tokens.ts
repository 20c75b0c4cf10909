import type { Clock } from "../base/clock.ts";
import { hashSecret, randomSecret } from "../base/random.ts";
import type { Db } from "./db.ts";
import { type User, userWithId } from "./users.ts";

export interface TokenInfo {
  id: number;
  userId: number;
  label: string;
  createdAt: number;
}

const SELECT = "SELECT id, user_id AS userId, label, created_at AS createdAt FROM tokens";

/** API tokens and browsers' cookies. Each acts as one user, and only its hash is stored. */
export class Tokens {
  constructor(
    private readonly db: Db,
    private readonly clock: Clock,
  ) {}

  issue(user: User, label: string): { id: number; token: string } {
    const token = `athena_${randomSecret()}`;
    const sql = "INSERT INTO tokens (user_id, hash, label, created_at) VALUES (?, ?, ?, ?)";
    return { id: this.db.insert(sql, user.id, hashSecret(token), label, this.clock.now()), token };
  }

  find(token: string): TokenInfo | undefined {
    return this.db.get(`${SELECT} WHERE hash = ?`, hashSecret(token));
  }

  userOf(token: string): User | undefined {
    const found = this.find(token);
    return found && userWithId(found.userId);
  }

  list(): TokenInfo[] {
    return this.db.all(`${SELECT} ORDER BY id`);
  }

  revoke(id: number): boolean {
    return this.db.run("DELETE FROM tokens WHERE id = ?", id) > 0;
  }
}
