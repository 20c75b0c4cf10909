import * as v from "valibot";
import { invalid } from "../../base/errors.ts";
import { described, id } from "../../base/fields.ts";
import { ReachFields } from "../../base/reach.ts";
import { defineTool, type Tool, type ToolContext, type ToolResult } from "../../engine/tools/tool.ts";
import type { Consent } from "../../store/approvals.ts";
import type { App } from "../app.ts";
import { columnsOf, Drafts, taskConsent } from "./drafts.ts";
import { LISTED, LIVE, type Reminders } from "./reminders.ts";
import { Schedule } from "./schedule.ts";
import { Kind, type Reminder } from "./table.ts";
import { resultAbout } from "./views.ts";

const listedId = described(id, "From reminder_list: call that first, and never guess");

const Creation = v.strictObject({
  kind: v.nullish(
    described(Kind, "notify only sends the text. An agent_task runs with no chat to see, so put every detail in text"),
  ),
  text: v.string(),
  ...Schedule.entries,
  ...ReachFields.entries,
});
const Update = v.strictObject({
  id: listedId,
  text: v.nullish(v.string()),
  ...Schedule.entries,
  ...ReachFields.entries,
});

/** All but `reminder_list` are `chatOnly`, so that a task cannot schedule more work. */
export function reminderTools(needs: Pick<App, "store" | "clock" | "config" | "cards">, reminders: Reminders): Tool[] {
  const { store, clock, cards, config } = needs;
  const { table } = reminders;
  const drafts = new Drafts(needs);
  const shown = (reminder: Reminder): ToolResult => resultAbout([reminder], reminders.view(reminder));

  /** A task was approved to run on its schedule. In a tainted chat, outside text may be what asks to start it, so ask again. */
  const consentToStart = (verb: string, id: number, { user, tainted }: ToolContext): Consent | undefined => {
    const { kind, text } = table.owned(user, id, LISTED);
    return tainted && kind === "agent_task" ? { summary: `${verb} scheduled task #${id}:\n${text}` } : undefined;
  };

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
      return taskConsent("Schedule a task.", drafts.ofNew(user, args), reminders.zone(user), config.ATHENA_TAINT);
    },
    run(args, context) {
      const { tx, user, session, tainted, notify } = context;
      const draft = drafts.approvedIn(context) ?? drafts.ofNew(user, args);
      const reminder = table.add(tx, user, args.kind ?? "notify", {
        ...columnsOf(draft),
        tainted: tainted ? 1 : 0,
        set_in: session.parentId ?? session.id,
      });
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
    description: "Change a reminder's text or schedule, or replace a task's sites or secrets. Give only what changes.",
    schema: Update,
    effect: "store",
    chatOnly: true,
    consent(args, { user }) {
      const reminder = table.owned(user, args.id, LIVE);
      if (reminder.kind !== "agent_task") return undefined;
      const draft = drafts.ofChange(user, reminder, args);
      if (draft.first <= clock.now()) throw invalid("its time has passed; give a new one too, as at or in_minutes");
      return taskConsent(`Change scheduled task #${reminder.id}.`, draft, reminders.zone(user), config.ATHENA_TAINT);
    },
    run(args, context) {
      const { tx, user } = context;
      const reminder = table.owned(user, args.id, LIVE);
      const draft = drafts.approvedIn(context) ?? drafts.ofChange(user, reminder, args);
      const changed = table.change(tx, reminder, {
        ...columnsOf(draft),
        again_at: draft.first === reminder.next_run_at ? reminder.again_at : null,
        failures: 0,
        tainted: context.tainted && args.text ? 1 : reminder.tainted,
      });
      return resultAbout([reminder], reminders.view(changed));
    },
  });

  return [
    create,
    update,
    defineTool({
      name: "reminder_list",
      description:
        "List the user's reminders and scheduled tasks, with their ids. Call it first to cancel, change or pause one.",
      schema: v.strictObject({}),
      effect: "read",
      maxResultBytes: 128 * 1024,
      run(_args, { user, session }) {
        const listed = table.listed(user);
        const thatAre = (wanted: Reminder["status"]): object[] =>
          listed.filter(({ status }) => status === wanted).map((reminder) => reminders.view(reminder));
        const awaiting_confirmation = cards
          .openFor(user)
          .filter((card) => card.session_id === session.id && [create.name, update.name].includes(card.tool))
          .map(({ summary }) => summary);
        return resultAbout(listed, {
          active: thatAre("active"),
          paused: thatAre("paused"),
          awaiting_confirmation,
          failed: thatAre("failed"),
        });
      },
    }),
    defineTool({
      name: "reminder_pause",
      description: "Pause or resume a reminder.",
      schema: v.strictObject({ id: listedId, paused: v.nullish(described(v.boolean(), "false resumes it"), true) }),
      effect: "store",
      chatOnly: true,
      consent: ({ id, paused }, context) => (paused ? undefined : consentToStart("Resume", id, context)),
      run: ({ id, paused }, { user }) => shown(paused ? reminders.pause(user, id) : reminders.resume(user, id)),
    }),
    defineTool({
      name: "reminder_run",
      description: "Run a reminder now. A repeat keeps its schedule; a one-off is used up.",
      schema: v.strictObject({ id: listedId }),
      effect: "store",
      chatOnly: true,
      consent: ({ id }, context) => consentToStart("Run", id, context),
      run: ({ id }, { user }) => shown(reminders.run(user, id)),
    }),
    defineTool({
      name: "reminder_cancel",
      description: "Cancel a reminder for good.",
      schema: v.strictObject({ id: listedId }),
      effect: "store",
      chatOnly: true,
      run: ({ id }, { user }) => ({ cancelled: reminders.cancel(user, id).id }),
    }),
  ];
}
