import { systemClock } from "../../base/clock.ts";
import { botName, requireBotSettings } from "../../channels/telegram/check.ts";
import { Pairing } from "../../channels/telegram/pairing.ts";
import type { Store } from "../../store/index.ts";
import { OWNER, type User } from "../../store/users.ts";
import { type Command, command } from "../command.ts";
import type { Host } from "../host.ts";
import { print } from "../print.ts";

/** White on black, so that it scans in a terminal of any theme. */
function onBlack(line: string): string {
  return Bun.enableANSIColors ? `\x1b[97;40m${line}\x1b[0m` : line;
}

export async function printLink(bot: string, code: string, advice: string): Promise<void> {
  const { renderUnicodeCompact } = await import("uqr");
  const link = `https://t.me/${bot}?start=${code}`;
  const qr = renderUnicodeCompact(link, { border: 2 }).split("\n").map(onBlack).join("\n");
  print(`${qr}\n\n${link}\n\n${advice}`);
}

export function printPairingLink(store: Store, bot: string, user: User = OWNER): Promise<void> {
  const whom = user.isOwner ? "the owner" : `user ${user.id}`;
  const advice = `Scan the code or open the link, then press Start. It works once, within an hour, and whoever uses it becomes ${whom}.`;
  return printLink(bot, new Pairing(store, systemClock).codeFor(user), advice);
}

/** The bot's username, which every link holds. */
export async function configuredBot(host: Host): Promise<string> {
  const config = await host.config();
  requireBotSettings(config);
  return botName(config);
}

export function pair(host: Host): Command {
  return command({
    details: "With --user, it is tied to that user instead",
    async run() {
      const bot = await configuredBot(host);
      await printPairingLink(await host.store(), bot, await host.user());
      print("The bot answers while `athena start` or `athena telegram` runs.");
    },
  });
}
