// A log is shared by all of a user's chats, so an order could wait in its fields for a clean one.
// Once a tainted chat has written to a log, the text that comes out of it is outside text.
import { AthenaError } from "../base/errors.ts";
import { type Tool, type ToolContext, ToolResult } from "../engine/tools/tool.ts";
import type { Db } from "../store/db.ts";
import type { User } from "../store/users.ts";

const SOURCE = "a log that a chat wrote to after reading outside text";

export class LogTaint {
  constructor(
    private readonly db: Db,
    private readonly log: string,
  ) {}

  #isTainted(user: User): boolean {
    return this.db.get("SELECT 1 FROM tainted_logs WHERE user_id = ? AND log = ?", user.id, this.log) !== undefined;
  }

  /** Call it in the transaction that writes the model's text. */
  written({ user, tainted }: ToolContext): void {
    if (tainted) this.db.run("INSERT OR IGNORE INTO tainted_logs VALUES (?, ?)", user.id, this.log);
  }

  /** The result of a call that gives stored text. A refusal may quote some too. */
  read<Value>(user: User, give: () => Value): Value | ToolResult {
    if (!this.#isTainted(user)) return give();
    try {
      return new ToolResult(JSON.stringify(give()), { untrusted: SOURCE });
    } catch (error) {
      if (!(error instanceof AthenaError && error.code === "invalid")) throw error;
      return new ToolResult(`Error: ${error.message}`, { untrusted: SOURCE, failed: true });
    }
  }

  /** For a synchronous tool that gives stored text, and writes some if it writes at all. */
  around(tool: Tool): Tool {
    return {
      ...tool,
      bind: (args) => {
        const call = tool.bind(args);
        return {
          ...call,
          run: (context, tx) => {
            const result = this.read(context.user, () => call.run(context, tx));
            if (tool.effect === "store") this.written(context);
            return result;
          },
        };
      },
    };
  }
}
