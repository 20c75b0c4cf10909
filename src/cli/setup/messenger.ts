import { systemClock } from "../../base/clock.ts";
import { botName, isSetUp } from "../../channels/chat/check.ts";
import type { Messenger } from "../../channels/chat/messenger.ts";
import { Pairing } from "../../channels/chat/pairing.ts";
import { OWNER } from "../../store/users.ts";
import { printAdvice, printPairingLink } from "../commands/pair.ts";
import type { Host } from "../host.ts";
import { print } from "../print.ts";
import { question } from "../terminal/question.ts";
import type { Topic } from "./topic.ts";

export function messengerTopic(host: Host, messenger: Messenger): Topic {
  let bot: string | undefined;
  return {
    name: messenger.title,
    names: [...messenger.tokens.map(({ setting }) => setting), messenger.urlSetting],
    isSet: (config) => isSetUp(messenger, config),
    async ask() {
      print(`\n${messenger.instructions}`);
      const answers: Record<string, string> = {};
      for (const { setting, label } of messenger.tokens) {
        answers[setting] = await question(`${label} (not shown; Enter skips): `, { hidden: true });
        if (answers[setting] === "") break;
      }
      return answers;
    },
    describe: () => "a token",
    async check(config) {
      bot = await botName(messenger, config);
      return `@${bot}`;
    },
    async finish(config) {
      if (!isSetUp(messenger, config)) return;
      if (bot !== undefined) await printAdvice(messenger, config);
      const store = await host.store();
      if (new Pairing(store, systemClock).accounts(messenger.name).some(({ userId }) => userId === OWNER.id)) return;
      if (bot === undefined) print("`athena pair` shows the link or code that lets you in to the bot.");
      else await printPairingLink(store, messenger, bot);
    },
  };
}
