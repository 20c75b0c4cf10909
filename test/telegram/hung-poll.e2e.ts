import { expect, test } from "bun:test";
import { botInstallation, logged } from "../support/bot.ts";
import { never } from "../support/fake-model.ts";

test("a poll that never answers is given up, named in the log and made again", async () => {
  const { chat, start, telegram } = botInstallation();
  telegram.before.getUpdates = () => telegram.callsTo("getUpdates").length === 1 && never();
  const running = start();
  expect(await chat.ask("hi")).toBe("ok");
  await logged(running, "Telegram did not answer in time");
});
