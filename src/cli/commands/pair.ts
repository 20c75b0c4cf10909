import { systemClock } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { botName, requireBots } from "../../channels/chat/check.ts";
import type { Messenger } from "../../channels/chat/messenger.ts";
import { Pairing } from "../../channels/chat/pairing.ts";
import type { Config } from "../../config.ts";
import type { Store } from "../../store/index.ts";
import { OWNER, type User } from "../../store/users.ts";
import { command } from "../command.ts";
import type { Host } from "../host.ts";
import { print, remark } from "../print.ts";

/** White on black, so that it scans in a terminal of any theme. */
function onBlack(line: string): string {
  return Bun.enableANSIColors ? `\x1b[97;40m${line}\x1b[0m` : line;
}

async function printLink(link: string, advice: string): Promise<void> {
  const { renderUnicodeCompact } = await import("uqr");
  const qr = renderUnicodeCompact(link, { border: 2 }).split("\n").map(onBlack).join("\n");
  print(`${qr}\n\n${link}\n\n${advice}`);
}

/** A code as a link where the messenger has such links, and otherwise for typing. */
export async function printCode(messenger: Messenger, bot: string, code: string, advice: string): Promise<void> {
  if (messenger.link) await printLink(messenger.link(bot, code), advice);
  else print(`Send this code to @${bot} on ${messenger.title}, in a direct message:\n\n${code}\n\n${advice}`);
}

export async function printAdvice(messenger: Messenger, config: Config): Promise<void> {
  const advice = await messenger.advice?.(config);
  if (advice) print(`${advice}\n`);
}

export function printPairingLink(store: Store, messenger: Messenger, bot: string, user: User = OWNER): Promise<void> {
  const whom = user.isOwner ? "the owner" : `user ${user.id}`;
  const advice = `${messenger.linkAdvice} It works once, within an hour, and whoever uses it becomes ${whom}.`;
  return printCode(messenger, bot, new Pairing(store, systemClock).codeFor(user, messenger.name), advice);
}

/** Each messenger that is set up, with the name of its bot. One that fails is passed over, unless all do. */
export async function configuredBots(host: Host): Promise<Array<{ messenger: Messenger; bot: string }>> {
  const config = await host.config();
  const ready = requireBots(host.messengers, config);
  const answers = await Promise.allSettled(
    ready.map(async (messenger) => ({ messenger, bot: await botName(messenger, config) })),
  );
  const bots = answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : []));
  for (const answer of answers) {
    if (answer.status === "fulfilled") continue;
    if (bots.length === 0) throw answer.reason;
    remark(`warning: ${messageOf(answer.reason)}`);
  }
  return bots;
}

export const pair = command({
  details: "With --user, it is tied to that user instead",
  async run(_args, host) {
    for (const { messenger, bot } of await configuredBots(host)) {
      await printAdvice(messenger, await host.config());
      await printPairingLink(await host.store(), messenger, bot, await host.user());
      print(`The bot answers while \`athena start\` or \`athena ${messenger.name}\` runs.`);
    }
  },
});
