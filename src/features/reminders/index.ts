import { notFound } from "../../base/errors.ts";
import type { User } from "../../store/users.ts";
import type { Feature, Finding } from "../feature.ts";
import { type Route, route } from "../route.ts";
import { remindersCommand } from "./command.ts";
import { cue } from "./cue.ts";
import { type Needs, Reminders } from "./reminders.ts";
import { runScheduler } from "./scheduler.ts";
import { isSilence } from "./silence.ts";
import type { Reminder } from "./table.ts";
import { reminderTools } from "./tools.ts";
import { reminderView } from "./views.ts";

function idIn(param: string): number {
  if (!/^\d{1,15}$/.test(param)) throw notFound("no such reminder");
  return Number(param);
}

export function remindersFeature(needs: Needs): Feature & { onZoneChange(user: User): void } {
  const reminders = new Reminders(needs);
  const { table } = reminders;
  const list = (user: User): object[] =>
    table.listed(user).map((reminder) => reminderView(reminder, reminders.zone(user)));

  const action = (verb: string, summary: string, act: (user: User, id: number) => Reminder): Route =>
    route({
      method: "POST",
      path: `/reminders/:id/${verb}`,
      summary,
      handle: ({ user, param }) => reminderView(act(user, idIn(param("id"))), reminders.zone(user)),
    });

  const finding = (): Finding => {
    const name = "reminders";
    if (table.soonest() === null) return { name, status: "off", detail: "none is active" };
    const fix = reminders.unattended;
    return fix
      ? { name, status: "failed", detail: "some are active, and will be late", fix }
      : { name, status: "ok", detail: "a running process fires them" };
  };

  return {
    name: "reminders",
    summary: "list, change, pause, run or cancel reminders",
    cue,
    tools: reminderTools(needs, reminders),
    commands: [remindersCommand(reminders)],
    background: (signal) => runScheduler(needs, reminders, signal),
    onZoneChange: (user) => reminders.followZone(user),
    isSilence,
    onRunEnd(_tx, run, session) {
      if (session.parentId !== null) reminders.firing.onTaskEnd(run, session);
    },
    warning: (user) =>
      table.listed(user).some(({ status }) => status === "active") ? reminders.unattended : undefined,
    check: async () => [finding()],
    export: list,
    routes: [
      route({
        method: "GET",
        path: "/reminders",
        summary: "List reminders and scheduled tasks",
        handle: ({ user }) => ({ reminders: list(user) }),
      }),
      action("pause", "Pause a reminder", (user, id) => reminders.pause(user, id)),
      action("resume", "Resume a reminder", (user, id) => reminders.resume(user, id)),
      action("run", "Run a reminder now", (user, id) => reminders.runNow(user, id)),
      route({
        method: "DELETE",
        path: "/reminders/:id",
        summary: "Cancel a reminder",
        handle({ user, param }) {
          reminders.cancel(user, idIn(param("id")));
          return new Response(null, { status: 204 });
        },
      }),
    ],
  };
}
