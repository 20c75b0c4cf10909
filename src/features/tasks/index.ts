// Sub-agents, and one place to see and stop everything that runs in the background.

import * as v from "valibot";
import { MINUTE } from "../../base/clock.ts";
import { AthenaError, invalid, notFound } from "../../base/errors.ts";
import { described } from "../../base/fields.ts";
import { isEmpty, NO_REACH, ReachFields, reachLines, reachOf, storedReach } from "../../base/reach.ts";
import { excerpt } from "../../base/text.ts";
import { defineTool, ToolResult } from "../../engine/tools/tool.ts";
import { trustOf } from "../../engine/tools/tool-context.ts";
import { reachConsent } from "../../engine/tools/way-out.ts";
import type { Session } from "../../store/sessions.ts";
import { isUnfinished, MAX_RUNNING_TASKS, runningTasks, Task, taskIdOf, tasksOf } from "../../store/tasks.ts";
import type { User } from "../../store/users.ts";
import type { App } from "../app.ts";
import type { Allowance, Feature } from "../feature.ts";
import { route } from "../route.ts";
import type { SlashCommand } from "../slash.ts";
import { cue } from "./cue.ts";

/** How many finished tasks are listed after the unfinished ones. */
const FINISHED_LISTED = { page: 20, chat: 5 };

const IN_WORDS: Record<Task["status"], string> = {
  running: "running",
  waiting: "waiting for your approval",
  ok: "done",
  error: "failed",
  stopped: "stopped",
  limit: "stopped at a limit",
};

const BRIEFING = `You are running as a background task. You cannot see the chat and nobody will answer a question, \
so decide for yourself and finish the work. Your last reply is posted to the user: make it the whole result.`;

function listedFor(session: Session | undefined): string[] {
  return session?.reach ? reachLines(storedReach(session.reach)) : [];
}

function briefing(session: Session): string {
  const listed = listedFor(session);
  return [BRIEFING, ...(listed.length > 0 ? ["The user allowed it these.", ...listed] : [])].join("\n");
}

export function tasksFeature(app: Pick<App, "store" | "turns" | "tasks" | "clock" | "config">): Feature {
  const { store, turns, tasks, clock, config } = app;
  const all = (user: User): Task[] => tasksOf(store.db, user, clock.now());

  const isTainted = (sessionId: string): boolean => {
    const session = store.sessions.find(sessionId);
    return !session || trustOf(session, config, clock.now()).tainted;
  };

  const list = (user: User, finished: number): Task[] => {
    const tasks = all(user);
    return [...tasks.filter(isUnfinished), ...tasks.filter((task) => !isUnfinished(task)).slice(0, finished)];
  };

  /** Withdraws its open approvals too, since answering one would start it again. False if it had already ended. */
  const stop = (user: User, id: string): boolean =>
    store.db.transaction(() => {
      const task = all(user).find((candidate) => candidate.id === id || candidate.session_id === id);
      if (!task) throw notFound(`there is no task ${excerpt(id, 40)}; list the tasks first`);
      store.approvals.withdrawAll(task.session_id);
      turns.stop(task.session_id);
      return isUnfinished(task);
    });

  const allowanceOf = ({ id, session_id, title }: Task): Allowance[] => {
    const listed = listedFor(store.sessions.find(session_id));
    const revoke = (): void => store.sessions.confine(session_id, NO_REACH);
    return listed.length > 0 ? [{ name: `task:${id}`, text: [`"${title}"`, ...listed].join(". "), revoke }] : [];
  };

  const command: SlashCommand = {
    name: "tasks",
    usage: "[stop ID]",
    summary: "List or stop background tasks",
    run({ user, args }) {
      const [, id] = /^stop\s+#?(\S+)$/.exec(args.toLowerCase()) ?? [];
      if (id) return { text: stop(user, id) ? `Stopped task ${id}.` : `Task ${id} has already ended.` };
      if (args !== "") throw invalid("use /tasks, or /tasks stop ID");
      const tasks = list(user, FINISHED_LISTED.chat);
      const lines = tasks.map(({ id, title, status, started_at }) => {
        const age = status === "running" ? ` for ${Math.ceil((clock.now() - started_at) / MINUTE)} min` : "";
        return `${id} (${IN_WORDS[status]}${age}) ${title}`;
      });
      return {
        text: lines.join("\n") || "No tasks. Ask me to do something in the background.",
        buttons: tasks.filter(isUnfinished).map(({ id }) => ({ label: `Stop ${id}`, command: `/tasks stop ${id}` })),
      };
    },
  };

  return {
    name: "tasks",
    summary: "hand long work to a background sub-agent; list or stop tasks",
    cue,
    prompt: (_user, session) => (session.parentId === null ? "" : briefing(session)),
    commands: [command],
    allowances: (user) => all(user).filter(isUnfinished).flatMap(allowanceOf),
    tools: [
      defineTool({
        name: "task_start",
        description:
          "Start a background task: a sub-agent does the work. Its result is posted to this chat, so do not wait or poll.",
        schema: v.strictObject({
          prompt: described(
            v.pipe(v.string(), v.trim(), v.nonEmpty("must not be blank")),
            "The whole brief: it cannot see this chat",
          ),
          sites: described(
            ReachFields.entries.sites,
            "Hosts that it needs besides search results. It then has no others",
          ),
          secrets: ReachFields.entries.secrets,
        }),
        effect: "store",
        chatOnly: true,
        consent({ prompt, ...named }) {
          const reach = reachOf(named);
          if (!config.ATHENA_TAINT || isEmpty(reach)) return undefined;
          return reachConsent(`Start a background task that may use these:\n${prompt}`, reach, { mayLast: true });
        },
        run({ prompt, ...named }, { user, session, traceparent }) {
          if (session.kind !== "chat")
            throw invalid("this conversation is not kept, so a result would be lost; do the work here");
          if (runningTasks(store.db, user) >= MAX_RUNNING_TASKS)
            throw new AthenaError(
              "limit",
              `${MAX_RUNNING_TASKS} tasks are already running; do the work here, or stop one`,
            );
          const title = `Task: ${excerpt(prompt, 60)}`;
          const reach = isEmpty(reachOf(named)) ? undefined : reachOf(named);
          const started = tasks.start({ parent: session, kind: "task", title, work: { prompt }, reach, traceparent });
          return { id: taskIdOf(started.id), status: "running" };
        },
      }),
      defineTool({
        name: "task_list",
        description: "List unfinished and recent tasks, scheduled ones and Claude Code jobs included.",
        schema: v.strictObject({}),
        effect: "read",
        chatOnly: true,
        run(_args, { user }) {
          const tasks = list(user, FINISHED_LISTED.chat);
          const text = JSON.stringify({
            tasks: tasks.map(({ id, kind, title, status }) => ({ id, kind, title, status })),
          });
          // A title was written in the task's chat, and carries that chat's taint.
          const tainted = tasks.some(({ parent_id }) => isTainted(parent_id));
          return new ToolResult(text, { untrusted: tainted ? "titles from a chat that read outside text" : undefined });
        },
      }),
      defineTool({
        name: "task_stop",
        description: "Stop a task or a Claude Code job.",
        schema: v.strictObject({ id: v.string() }),
        effect: "store",
        chatOnly: true,
        run: ({ id }, { user }) => ({ stopped: stop(user, id) }),
      }),
    ],
    routes: [
      route({
        method: "GET",
        path: "/tasks",
        summary: "List unfinished and recent tasks",
        answer: v.object({ tasks: v.array(Task) }),
        handle: ({ user }) => ({ tasks: list(user, FINISHED_LISTED.page) }),
      }),
      route({
        method: "POST",
        path: "/tasks/:id/stop",
        summary: "Stop a task",
        answer: v.object({ stopped: v.boolean() }),
        handle: ({ user, param }) => ({ stopped: stop(user, param("id")) }),
      }),
    ],
  };
}
