// `/reminders`, which is also what every reminder's buttons send.
import { DAY, HOUR, MINUTE } from "../../base/clock.ts";
import { invalid } from "../../base/errors.ts";
import type { User } from "../../store/users.ts";
import type { SlashCommand, SlashReply } from "../slash.ts";
import type { Reminders } from "./reminders.ts";
import type { Reminder } from "./table.ts";
import { button, label, reminderLine, when } from "./views.ts";

const USAGE = "pause|resume|run|cancel|done ID, or snooze ID 10m|2h|1d";
const WITH_BUTTONS = 8;
const FIRST_BUTTON: Partial<Record<Reminder["status"], string>> = { active: "Pause", paused: "Resume" };

/** Minutes, unless a unit says otherwise. */
export function snoozeMs(text: string): number {
  const [, amount, unit = "m"] = /^(\d{1,3}) *(m|mins?|minutes?|h|hours?|d|days?)?$/.exec(text || "10") ?? [];
  if (!Number(amount)) throw invalid("say how long, such as 10m, 2h or 1d");
  return Number(amount) * (unit.startsWith("d") ? DAY : unit.startsWith("h") ? HOUR : MINUTE);
}

export function remindersCommand(reminders: Reminders): SlashCommand {
  const list = (user: User): SlashReply => {
    const listed = reminders.table.listed(user);
    if (listed.length === 0)
      return { text: 'No reminders. Ask for one in your own words, such as "remind me to stretch at 15:00".' };
    const zone = reminders.zone(user);
    const lines = listed.map((reminder) => reminderLine(reminder, zone)).join("\n");
    const buttons = listed.slice(0, WITH_BUTTONS).flatMap((reminder) => {
      const verb = FIRST_BUTTON[reminder.status] ?? "Run";
      return [verb, "Cancel"].map((caption) => button(`${caption} #${reminder.id}`, caption.toLowerCase(), reminder));
    });
    const footer = `Times are in ${zone}. Use /reminders ${USAGE}.`;
    return { text: [lines, footer, reminders.unattended].filter(Boolean).join("\n\n"), buttons };
  };

  const act = (user: User, verb: string | undefined, id: number, rest: string): string => {
    const next = ({ status, due_at }: Reminder): string =>
      status === "active" && due_at ? ` Next: ${when(due_at, reminders.zone(user))}.` : "";
    const report = (reminder: Reminder, outcome: string): string => `${label(reminder)} ${outcome}.${next(reminder)}`;
    if (verb === "snooze") return report(reminders.snooze(user, id, snoozeMs(rest)), "is snoozed");
    switch (rest === "" && verb) {
      case "pause":
        return report(reminders.pause(user, id), "is paused");
      case "resume":
        return report(reminders.resume(user, id), "is resumed");
      case "run":
        return report(reminders.runNow(user, id), "is running now");
      case "cancel":
      case "delete":
        return report(reminders.cancel(user, id), "is cancelled");
      case "done":
        return report(reminders.done(user, id), "is done");
      default:
        throw invalid(`use /reminders ${USAGE}`);
    }
  };

  return {
    name: "reminders",
    usage: "[pause|resume|run|cancel ID]",
    summary: "List and manage reminders and scheduled tasks",
    run({ user, args }) {
      const [, verb, id, rest = ""] = /^(\w+)\s+#?(\d{1,15})(?:\s+(.*))?$/.exec(args.toLowerCase()) ?? [];
      return args === "" ? list(user) : { text: act(user, verb, Number(id), rest) };
    },
  };
}
