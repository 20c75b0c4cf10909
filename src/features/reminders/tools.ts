import * as v from "valibot";
import { described } from "../../base/fields.ts";
import { defineTool, type Tool, type ToolContext, type ToolResult } from "../../engine/tools/tool.ts";
import type { Consent } from "../../store/approvals.ts";
import type { App } from "../app.ts";
import { editingTools, listedId } from "./editing.ts";
import { LISTED, type Reminders } from "./reminders.ts";
import type { Reminder } from "./table.ts";
import { resultAbout } from "./views.ts";

/** All but `reminder_list` are `chatOnly`, so that a task cannot schedule more work. */
export function reminderTools(needs: Pick<App, "store" | "clock" | "config" | "cards">, reminders: Reminders): Tool[] {
  const editing = editingTools(needs, reminders);
  const shown = (reminder: Reminder): ToolResult => resultAbout([reminder], reminders.view(reminder));

  /** A task was approved to run on its schedule. In a tainted chat, outside text may be what asks to start it, so ask again. */
  const consentToStart = (verb: string, id: number, { user, tainted }: ToolContext): Consent | undefined => {
    const { kind, text } = reminders.table.owned(user, id, LISTED);
    return tainted && kind === "agent_task" ? { summary: `${verb} scheduled task #${id}:\n${text}` } : undefined;
  };

  return [
    ...editing,
    defineTool({
      name: "reminder_list",
      description:
        "List the user's reminders and scheduled tasks, with their ids. Call it first to cancel, change or pause one.",
      schema: v.strictObject({}),
      effect: "read",
      maxResultBytes: 128 * 1024,
      run(_args, { user, session }) {
        const listed = reminders.table.listed(user);
        const thatAre = (wanted: Reminder["status"]): object[] =>
          listed.filter(({ status }) => status === wanted).map((reminder) => reminders.view(reminder));
        const awaiting_confirmation = needs.cards
          .openFor(user)
          .filter((card) => card.session_id === session.id && editing.some(({ name }) => name === card.tool))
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
