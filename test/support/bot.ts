// The compiled binary as a Telegram bot, with a fake Bot API and a fake model.
import { installation } from "./binary.ts";
import { said } from "./fake-model.ts";
import { fakeTelegram } from "./fake-telegram.ts";
import { until } from "./wait.ts";

/** `chat` is user 42, who is allowed in unless `allow` says otherwise. */
export function botInstallation({ allow = [42], env = {} } = {}) {
  const telegram = fakeTelegram({ allow });
  const athena = installation({ env: { ...telegram.env, ...env } });
  const start = (options) => athena.spawn(["telegram"], options);
  /** What the model was told in the user's role, in its latest request. */
  const heard = () => athena.model.last.messages.filter(({ role }) => role === "user").map(said);
  return { ...athena, telegram, chat: telegram.chat(42), start, heard };
}

export function startBot(options) {
  const bot = botInstallation(options);
  return { ...bot, running: bot.start() };
}

export function logged(running, text) {
  return until(() => running.stderr.includes(text), `"${text}" in the log`);
}

/** A promise that the test resolves. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers();
  return { opened: promise, open: resolve };
}

/** What Telegram sends when someone opens the link that a command printed. */
export function startCommand({ stdout }) {
  return `/start ${/https:\/\/t\.me\/athena_test_bot\?start=([\w-]{1,64})\n/.exec(stdout)[1]}`;
}
