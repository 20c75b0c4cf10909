import cronstrue from "cronstrue";
import type { VNode } from "preact";
import type { ReminderView } from "../../../../features/reminders/views.ts";
import { moment } from "../format.ts";
import { Page } from "../ui/page.tsx";
import { type Entry, List } from "./list.tsx";

const REFRESH_MS = 3000;

const TASK_KINDS = { task: "Sub-agent", scheduled: "Scheduled task", job: "Claude Code job" };
const BADGES: Record<string, Entry["badge"]> = {
  paused: { text: "Paused", tone: "warning" },
  failed: { text: "Failed", tone: "danger" },
  running: { text: "Running", tone: "active" },
  waiting: { text: "Needs approval", tone: "warning" },
  ok: { text: "Done" },
  error: { text: "Failed", tone: "danger" },
  stopped: { text: "Stopped" },
  limit: { text: "Hit a limit", tone: "warning" },
};

interface Task {
  id: string;
  session_id: string;
  parent_id: string;
  kind: keyof typeof TASK_KINDS;
  title: string;
  status: string;
  started_at: number;
}

function inWords(repeat: string): string {
  const [, cron] = /^cron (.+)/.exec(repeat) ?? [];
  try {
    return cron ? cronstrue.toString(cron, { use24HourTimeFormat: true }) : repeat;
  } catch {
    return repeat;
  }
}

function reminderEntry({ id, kind, text, status, last_error, repeat, next_run }: ReminderView): Entry {
  const path = `/reminders/${id}`;
  const next = next_run && `next ${moment(Date.parse(next_run.datetime), next_run.timezone)} (${next_run.timezone})`;
  return {
    key: id,
    title: text,
    badge: BADGES[status],
    body: last_error,
    facts: [kind === "notify" ? "Reminder" : TASK_KINDS.scheduled, inWords(repeat), status === "active" && next],
    actions: [
      kind === "agent_task" && { icon: "retry", verb: "Run now", method: "POST", path: `${path}/run` },
      status === "active"
        ? { icon: "pause", verb: "Pause", method: "POST", path: `${path}/pause` }
        : { icon: "play", verb: "Resume", method: "POST", path: `${path}/resume` },
      { icon: "trash", verb: "Delete", method: "DELETE", path, warning: "It will not come up again." },
    ],
  };
}

function taskEntry({ id, session_id, parent_id, kind, title, status, started_at }: Task): Entry {
  const isUnfinished = status === "running" || status === "waiting";
  return {
    key: id,
    title,
    badge: BADGES[status],
    link: isUnfinished
      ? { label: "Go to its chat", href: `#/chat/${parent_id}` }
      : { label: "See the result", href: `#/task/${session_id}/${parent_id}` },
    facts: [TASK_KINDS[kind], `started ${moment(started_at)}`],
    actions: [isUnfinished && { icon: "stop", verb: "Stop", method: "POST", path: `/tasks/${id}/stop` }],
  };
}

export function Reminders(): VNode {
  return (
    <Page title="Reminders and tasks">
      <List
        title="Scheduled"
        about="Reminders, and tasks that run by themselves."
        path="/reminders"
        refreshMs={REFRESH_MS}
        entries={({ reminders }: { reminders: ReminderView[] }) => reminders.map(reminderEntry)}
        empty={{ icon: "bell", title: "Nothing is scheduled", hint: "Say “Remind me to stretch at 3pm” in any chat." }}
      />
      <List
        title="Background work"
        about="What is running now, and what ran lately. Results arrive in the chat."
        path="/tasks"
        refreshMs={REFRESH_MS}
        entries={({ tasks }: { tasks: Task[] }) => tasks.map(taskEntry)}
        empty={{ icon: "clock", title: "No tasks yet", hint: "Ask for something long to be done in the background." }}
      />
    </Page>
  );
}
