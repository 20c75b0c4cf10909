import { renderUnicodeCompact } from "uqr";
import { findServer, isLocal, LINK_TERMS, signInLink } from "../../channels/web/link.ts";
import { type Command, command } from "../command.ts";
import type { Host } from "../host.ts";
import { print, remark } from "../print.ts";

export function open(host: Host): Command {
  return command({
    async run() {
      const app = await host.app();
      const link = signInLink(app, await host.user(), await findServer(app));
      print(link);
      if (process.stderr.isTTY && !isLocal(link)) remark(`\n${renderUnicodeCompact(link)}\n`);
      remark(LINK_TERMS);
    },
  });
}
