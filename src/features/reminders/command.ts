// `/reminders`, which is also what every reminder's buttons send.
import { DAY, HOUR, MINUTE } from "../../base/clock.ts";
import { invalid } from "../../base/errors.ts";
import type { User } from "../../store/users.ts";
import type { SlashCommand, SlashReply } from "../slash.ts";
import type { Reminders } from "./reminders.ts";
import type { Reminder } from "./table.ts";
import { button, label, nextAt, reminderLine, when } from "./views.ts";

const USAGE = "pause|resume|run|cancel|done ID, or snooze ID 10m|2h|1d";
const MOST_WITH_BUTTONS = 8;
const FIRST_BUTTON: Partial<Record<Reminder["status"], string>> = { active: "Pause", paused: "Resume" };
const OUTCOMES = {
  pause: "paused",
  resume: "resumed",
  run: "running now",
  cancel: "cancelled",
  done: "done",
  snooze: "snoozed",
};

function isVerb(word: string): word is keyof typeof OUTCOMES {
  return Object.hasOwn(OUTCOMES, word);
}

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
    const buttons = listed.slice(0, MOST_WITH_BUTTONS).flatMap((reminder) => {
      const verb = FIRST_BUTTON[reminder.status] ?? "Run";
      return [verb, "Cancel"].map((caption) => button(`${caption} #${reminder.id}`, caption.toLowerCase(), reminder));
    });
    const footer = `Times are in ${zone}. Use /reminders ${USAGE}.`;
    return { text: [lines, footer, reminders.unattended].filter(Boolean).join("\n\n"), buttons };
  };

  const act = (user: User, args: string): string => {
    const [, word = "", id, rest = ""] = /^(\w+)\s+#?(\d{1,15})(?:\s+(.*))?$/.exec(args.toLowerCase()) ?? [];
    const verb = word === "delete" ? "cancel" : word;
    if (!isVerb(verb) || (verb !== "snooze" && rest !== "")) throw invalid(`use /reminders ${USAGE}`);
    const reminder =
      verb === "snooze" ? reminders.snooze(user, Number(id), snoozeMs(rest)) : reminders[verb](user, Number(id));
    const at = nextAt(reminder);
    return `${label(reminder)} is ${OUTCOMES[verb]}.${at ? ` Next: ${when(at, reminders.zone(user))}.` : ""}`;
  };

  return {
    name: "reminders",
    usage: "[pause|resume|run|cancel ID]",
    summary: "List and manage reminders and scheduled tasks",
    run: ({ user, args }) => (args === "" ? list(user) : { text: act(user, args) }),
  };
}
