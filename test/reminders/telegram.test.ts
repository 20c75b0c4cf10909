import { expect, test } from "bun:test";
import { botInstallation } from "../support/bot.ts";
import { call } from "../support/fake-model.ts";
import { refuse } from "../support/fake-telegram.ts";

test("a Telegram outage delays a reminder without ending it, and its buttons work", async () => {
  const bot = botInstallation();
  const { chat, telegram } = bot;
  const first = bot.start();
  bot.model.script(call("reminder_create", { text: "stretch", every: "2 hours" }), "Set.");
  expect(await chat.ask("remind me")).toBe("Set.");
  await first.kill("SIGTERM");

  bot.query("UPDATE reminders SET next_run_at = ?", Date.now());
  const outage = [refuse(502, "Bad Gateway")];
  telegram.before.sendMessage = () => outage.shift();
  bot.start();
  const reminder = await chat.next();
  expect([reminder.text, outage]).toEqual(["Reminder: stretch", []]);
  await chat.press(reminder, "Snooze 10 min");
  expect((await chat.next()).text).toStartWith("Reminder #1 is snoozed.");
  expect(bot.query("SELECT status, again_at < next_run_at AS snoozed FROM reminders")).toEqual([
    { status: "active", snoozed: 1 },
  ]);
});
