import * as v from "valibot";
import { notFound } from "../../base/errors.ts";
import type { Tx } from "../../store/db.ts";
import type { User } from "../../store/users.ts";
import type { App } from "../app.ts";
import type { Feature, Finding } from "../feature.ts";
import { type Route, route } from "../route.ts";
import { remindersCommand } from "./command.ts";
import { cue } from "./cue.ts";
import { type FiringNeeds, isSilence } from "./firing.ts";
import { Reminders } from "./reminders.ts";
import { runScheduler } from "./scheduler.ts";
import { reminderTools } from "./tools.ts";
import { ReminderView } from "./views.ts";

type Needs = FiringNeeds & Pick<App, "cards" | "peers" | "config" | "log">;

function idIn(param: string): number {
  if (!/^\d{1,15}$/.test(param)) throw notFound("no such reminder");
  return Number(param);
}

export function remindersFeature(needs: Needs): Feature & { onZoneChange(tx: Tx, user: User): void } {
  const reminders = new Reminders(needs);
  const { table } = reminders;
  const list = (user: User): ReminderView[] => table.listed(user).map((reminder) => reminders.view(reminder));

  const action = (verb: "pause" | "resume" | "run", summary: string): Route =>
    route({
      method: "POST",
      path: `/reminders/:id/${verb}`,
      summary,
      answer: ReminderView,
      handle: ({ user, param }) => reminders.view(reminders[verb](user, idIn(param("id")))),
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
    allowances: (user) => reminders.allowances(user),
    background: (signal) => runScheduler(needs, reminders, signal),
    onZoneChange: (tx, user) => reminders.followZone(tx, user),
    isSilence,
    onRunEnd(tx, run, session) {
      if (session.parentId !== null) reminders.firing.onTaskEnd(tx, run, session);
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
        answer: v.object({ reminders: v.array(ReminderView) }),
        handle: ({ user }) => ({ reminders: list(user) }),
      }),
      action("pause", "Pause a reminder"),
      action("resume", "Resume a reminder"),
      action("run", "Run a reminder now"),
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
