// The two tools that write a reminder's text and schedule, and so need consent for a task.
import * as v from "valibot";
import { invalid } from "../../base/errors.ts";
import { described, id } from "../../base/fields.ts";
import { defineTool, type Tool, type ToolContext } from "../../engine/tools/tool.ts";
import type { User } from "../../store/users.ts";
import type { App } from "../app.ts";
import { approvedDraft, cleanText, type Draft, taskConsent } from "./drafts.ts";
import { inWords, nextRun } from "./recurrence.ts";
import { LIVE, type Reminders } from "./reminders.ts";
import { amended, given, type Plan, plan, Schedule } from "./schedule.ts";
import { Kind, type Reminder, recurrenceOf } from "./table.ts";
import { resultAbout } from "./views.ts";

export const listedId = described(id, "From reminder_list: call that first, and never guess");

const Creation = v.strictObject({
  kind: v.nullish(
    described(Kind, "notify only sends the text. An agent_task runs with no chat to see, so put every detail in text"),
  ),
  text: v.string(),
  ...Schedule.entries,
});
const Update = v.strictObject({ id: listedId, text: v.nullish(v.string()), ...Schedule.entries });
type Update = v.InferOutput<typeof Update>;

function columnsOf({ text, recurrence, first }: Draft): Pick<Reminder, "text" | "recurrence" | "next_run_at"> {
  return { text, recurrence: recurrence && JSON.stringify(recurrence), next_run_at: first };
}

export function editingTools(
  { store, clock, config }: Pick<App, "store" | "clock" | "config">,
  reminders: Reminders,
): Tool[] {
  const { table } = reminders;

  const planFor = (user: User, schedule: Schedule): Plan => {
    const zone = reminders.zone(user);
    const planned = plan(schedule, clock.now(), zone);
    // A server's own zone is usually UTC, and says nothing about where its user lives.
    const isGuess = !store.users.chosenZone(user) && !config.ATHENA_TIMEZONE;
    if (isGuess && (schedule.at || schedule.time || schedule.cron)) {
      throw invalid(
        `nothing was set, because the time zone ${zone} is only a guess. Unless the user has said where they are, ask. Then call timezone_set(timezone) and try again`,
      );
    }
    return planned;
  };

  const draftOfNew = (user: User, { kind, text, ...schedule }: v.InferOutput<typeof Creation>): Draft => ({
    text: cleanText(kind ?? "notify", text),
    ...planFor(user, schedule),
  });

  const draftOfChange = (user: User, reminder: Reminder, { id: _id, text, ...schedule }: Update): Draft => {
    const [change, recurrence] = [given(schedule), recurrenceOf(reminder)];
    const moves = Object.keys(change).length > 0;
    if (!moves && !text) throw invalid("give a new text, a new schedule or both");
    const [now, zone] = [clock.now(), reminders.zone(user)];
    const next = recurrence ? nextRun(recurrence, now, zone) : reminder.due_at;
    const unchanged = { recurrence, first: next ?? now };
    const asked = moves ? planFor(user, amended(recurrence, change, now, zone)) : unchanged;
    // Naming the same interval again must not restart it.
    const isSame = !change.at && !change.in_minutes && inWords(asked.recurrence) === inWords(recurrence);
    const planned = isSame ? unchanged : asked;
    return { text: text ? cleanText(reminder.kind, text) : reminder.text, ...planned };
  };

  const approved = ({ approved, user }: ToolContext): Draft | undefined =>
    approved && approvedDraft(approved.payload, clock.now(), reminders.zone(user));

  const create = defineTool({
    name: "reminder_create",
    description:
      "Set a new reminder. To do or look up something for the user at that time, set kind to agent_task. Give only the fields needed. Tell the user next_run.",
    schema: Creation,
    effect: "store",
    offer: "always",
    chatOnly: true,
    consent(args, { user }) {
      if (args.kind !== "agent_task") return undefined;
      table.refuseIfFull(user, args.kind);
      return taskConsent("Schedule a task.", draftOfNew(user, args), reminders.zone(user));
    },
    run(args, context) {
      const { tx, user, tainted, notify } = context;
      const draft = approved(context) ?? draftOfNew(user, args);
      const reminder = table.add(tx, user, args.kind ?? "notify", { ...columnsOf(draft), tainted: tainted ? 1 : 0 });
      const warning = reminders.unattended;
      if (warning) notify(warning);
      // The owner chose the installation's zone, so only another user may be somewhere else without having said so.
      const isDefaultZone = !user.isOwner && !store.users.chosenZone(user);
      const note =
        isDefaultZone && (args.at ?? args.time ?? args.cron)
          ? "This time zone is a default: name it to the user, so that they can correct it."
          : undefined;
      return { ...reminders.view(reminder), note };
    },
  });

  const update = defineTool({
    name: "reminder_update",
    description: "Change a reminder's text or schedule. Give only what changes.",
    schema: Update,
    effect: "store",
    chatOnly: true,
    consent(args, { user }) {
      const reminder = table.owned(user, args.id, LIVE);
      if (reminder.kind !== "agent_task") return undefined;
      const draft = draftOfChange(user, reminder, args);
      if (draft.first <= clock.now()) throw invalid("its time has passed; give a new one too, as at or in_minutes");
      return taskConsent(`Change scheduled task #${reminder.id}.`, draft, reminders.zone(user));
    },
    run(args, context) {
      const { tx, user } = context;
      const reminder = table.owned(user, args.id, LIVE);
      const draft = approved(context) ?? draftOfChange(user, reminder, args);
      const changed = table.change(tx, reminder, {
        ...columnsOf(draft),
        again_at: draft.first === reminder.next_run_at ? reminder.again_at : null,
        failures: 0,
        tainted: context.tainted && args.text ? 1 : reminder.tainted,
      });
      return resultAbout([reminder], reminders.view(changed));
    },
  });

  return [create, update];
}
