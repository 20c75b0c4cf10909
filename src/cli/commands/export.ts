import { resolve } from "node:path";
import { count } from "../../base/text.ts";
import { localDate } from "../../base/time.ts";
import { exportUser } from "../../features/memory/export/export.ts";
import { command } from "../command.ts";
import { print, remark } from "../print.ts";

export const exportData = command({
  args: {
    folder: {
      type: "positional",
      required: false,
      description: "A new or empty folder; athena-export-DATE unless named",
    },
  },
  async run({ folder }, host) {
    const app = await host.app();
    const user = await host.user();
    const path = resolve(folder ?? `athena-export-${localDate(app.clock.now(), app.store.users.zone(user))}`);
    const { sessions, messages } = await exportUser(app, user, path);
    remark(`Exported ${count(sessions, "session")} with ${count(messages, "message")}.`);
    print(path);
  },
});
