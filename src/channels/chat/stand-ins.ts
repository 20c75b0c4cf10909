// Previews as real messages that are edited. Each is on record until it is removed, so a kill leaves none behind for good.
import { messageOf } from "../../base/errors.ts";
import { stopKeys } from "./buttons.ts";
import type { Chat } from "./chat.ts";
import { hasStatus, isRefusal } from "./errors.ts";
import type { Editable } from "./messenger.ts";
import type { Formatted } from "./split.ts";

interface Posted {
  address: string;
  id: string;
}

export class StandIns {
  readonly #byRun = new Map<string, Posted>();

  constructor(
    private readonly chat: Chat,
    private readonly editable: Editable,
  ) {}

  has(runId: string): boolean {
    return this.#byRun.has(runId);
  }

  async show(address: string, runId: string, text: Formatted): Promise<unknown> {
    const posted = this.#byRun.get(runId);
    if (posted) return this.editable.edit(address, posted.id, text, stopKeys(runId));
    const id = await this.editable.post(address, text, stopKeys(runId));
    this.#byRun.set(runId, { address, id });
    return this.#record("INSERT OR IGNORE INTO chat_previews (channel, address, id) VALUES (?, ?, ?)", { address, id });
  }

  async end(runId: string): Promise<void> {
    const posted = this.#byRun.get(runId);
    this.#byRun.delete(runId);
    if (posted) await this.#remove(posted);
  }

  /** Removes those that an earlier process left. */
  async sweep(): Promise<void> {
    const { app, messenger } = this.chat;
    const left = app.store.db.all<Posted>("SELECT address, id FROM chat_previews WHERE channel = ?", messenger.name);
    for (const posted of left) await this.#remove(posted);
  }

  /** One that cannot be removed now waits for the next sweep. */
  async #remove(posted: Posted): Promise<void> {
    try {
      await this.editable.remove(posted.address, posted.id).catch((error: unknown) => {
        if (!isRefusal(error) && !hasStatus(error, 404)) throw error;
      });
      await this.#record("DELETE FROM chat_previews WHERE channel = ? AND address = ? AND id = ?", posted);
    } catch (error) {
      this.chat.log("warn", `a preview was not removed: ${messageOf(error)}`);
    }
  }

  #record(sql: string, { address, id }: Posted): Promise<unknown> {
    return this.chat.app.store.db.commit((tx) => tx.run(sql, this.chat.messenger.name, address, id));
  }
}
