import { invalid } from "../../base/errors.ts";
import type { Computers } from "../../sandbox/computers.ts";
import { workspaceOf } from "../../sandbox/sandbox.ts";
import type { Db } from "../../store/db.ts";
import { isUnfinished, tasksOf } from "../../store/tasks.ts";
import type { SlashCommand } from "../slash.ts";

const CLEAN = "Your workspace holds nothing from outside.";
const TAINTED = `Your workspace may hold files from outside: downloads, attachments, skills from GitHub, or the work of a chat that read a web page. A chat that uses it therefore asks before it uses the internet.

/workspace trust vouches for the files in it now.
/workspace erase deletes them.
Either one vouches for the skills that you have installed.`;
const AFTERWARDS = "New chats start clean, until a chat that has read text from outside uses the workspace again.";

export function workspaceCommand(computers: Computers, db: Db): SlashCommand {
  const { taint, backend } = computers;
  return {
    name: "workspace",
    usage: "[trust|erase]",
    summary: "See whether your sandbox's files are trusted, vouch for them, or delete them",
    async run({ user, args }) {
      const action = args.toLowerCase().replace(/\s+/g, " ");
      if (action === "") return { text: taint.isTainted(user.id) ? TAINTED : CLEAN };
      if (action === "erase") {
        const buttons = [{ label: "Delete every file", command: "/workspace erase everything" }];
        return {
          text: "This deletes every file in your workspace for good. To go on, send /workspace erase everything",
          buttons,
        };
      }
      if (action !== "trust" && action !== "erase everything")
        throw invalid("send /workspace, /workspace trust or /workspace erase");
      // Its sandbox is its own, which `stopAll` does not reach.
      if (tasksOf(db, user, Date.now()).some((task) => task.kind === "job" && isUnfinished(task)))
        throw invalid("Claude Code is at work in your workspace. Wait for it, or stop it with /tasks");
      const erases = action !== "trust";
      // A job left running could write again at once.
      await computers.stopAll(
        user,
        erases ? "the user erased every file in the workspace" : "the user vouched for the workspace",
      );
      if (erases) await backend.erase(workspaceOf(user).name);
      taint.clear(user.id);
      return { text: `Your workspace is ${erases ? "empty" : "trusted"}. ${AFTERWARDS}` };
    },
  };
}
