import { renderUnicodeCompact } from "uqr";
import { findServer, isLocal, LINK_TERMS, signInLink } from "../../channels/web/link.ts";
import { command } from "../command.ts";
import { print, remark } from "../print.ts";

export const open = command({
  async run(_args, host) {
    const app = await host.app();
    const link = signInLink(app, await host.user(), await findServer(app));
    print(link);
    if (process.stderr.isTTY && !isLocal(link)) remark(`\n${renderUnicodeCompact(link)}\n`);
    remark(LINK_TERMS);
  },
});
