// `claude_code` only starts a task. That task's one call, which no model can make, is the launch.

import { MINUTE } from "../../base/clock.ts";
import { AthenaError, invalid } from "../../base/errors.ts";
import { reachLines } from "../../base/reach.ts";
import { defineTool, type Tool, type ToolContext, type ToolResult } from "../../engine/tools/tool.ts";
import { openingConsent, reachConsent } from "../../engine/tools/way-out.ts";
import { runningTasks, taskIdOf } from "../../store/tasks.ts";
import { refuseWithoutCredential } from "./credentials.ts";
import type { Needs } from "./needs.ts";
import { describeOrder, MAX_LAUNCH_MS, Order, outputCheck, reachOfOrder } from "./order.ts";

const LAUNCH = "claude_code_launch";
/** For each user. Each is a sandbox, with a few hundred megabytes in it. */
const MAX_RUNNING = 3;

export function startTool({ config, store, tasks, computers, jobs }: Needs): Tool {
  const refuseIfImpossible = (order: Order, { user, session }: ToolContext): void => {
    if (session.kind !== "chat") throw invalid("this conversation is not kept, so a result would be lost");
    refuseWithoutCredential(config, order.bare);
    const taskId = !order.fresh && jobs.named(session.id, order.job)?.task_id;
    if (taskId && store.runs.live(taskId)) {
      const ways = `Wait for its result, or stop task ${taskIdOf(taskId)} first.`;
      throw new AthenaError("conflict", `the job "${order.job}" is still running. ${ways}`);
    }
    if (runningTasks(store.db, user, ["job"]) >= MAX_RUNNING)
      throw new AthenaError("limit", `${MAX_RUNNING} jobs are already running; wait for one, or stop one`);
  };

  return defineTool({
    name: "claude_code",
    description:
      "Give coding work in /workspace to Claude Code. It runs in the background and its result is posted to this chat, so do not wait or poll. Keep one job for each project, and pass on what the user asked in full. task_list and task_stop cover jobs.",
    schema: Order,
    effect: "store",
    chatOnly: true,
    async consent(order, context) {
      refuseIfImpossible(order, context);
      await outputCheck(order);
      const summary = describeOrder(order);
      const reach = reachOfOrder(order, computers, context.user);
      if (computers.taint.isFree(context.session)) return undefined;
      // A launch that found the network closed would spend money and fail. Not every back end can close it, either.
      const needsAll = !computers.backend.guardsNetwork || !(order.offline || order.sites?.length);
      if (needsAll && !computers.taint.online(context.session.id))
        return openingConsent([...reachLines({ ...reach, secrets: [] }), summary].join("\n"), reach.secrets);
      return reachConsent(summary, reach, { mayLast: false });
    },
    run(order, context) {
      refuseIfImpossible(order, context);
      const { session, traceparent } = context;
      const job = order.fresh ? undefined : jobs.named(session.id, order.job);
      const title = `Claude Code: ${job?.name ?? order.job}${order.fresh ? " (fresh)" : ""}`;
      const work = { tool: LAUNCH, arguments: order };
      const task = tasks.start({ parent: session, kind: "job", title, work, traceparent });
      if (!order.fresh) jobs.assign(context.tx, session.id, order.job, task.id);
      return { id: taskIdOf(task.id), status: "running", conversation: job?.launches ? "continued" : "new" };
    },
  });
}

export function launchTool(launch: (order: Order, context: ToolContext) => Promise<ToolResult>): Tool {
  return defineTool({
    name: LAUNCH,
    description: "Run Claude Code.",
    schema: Order,
    effect: "external",
    offer: "never",
    // A launch ends itself first, and says why.
    timeoutMs: MAX_LAUNCH_MS + 10 * MINUTE,
    maxResultBytes: 64 * 1024,
    run: launch,
  });
}
