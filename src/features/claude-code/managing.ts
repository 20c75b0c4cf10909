// Listing and resetting jobs, from a chat and over HTTP.

import * as v from "valibot";
import { invalid, notFound } from "../../base/errors.ts";
import { amount } from "../../base/money.ts";
import { count, excerpt } from "../../base/text.ts";
import { taskIdOf } from "../../store/tasks.ts";
import type { User } from "../../store/users.ts";
import type { Feature } from "../feature.ts";
import { route } from "../route.ts";
import type { SlashCommand } from "../slash.ts";
import { conversationId, type Job, JobFacts } from "./jobs.ts";
import type { Needs } from "./needs.ts";

const JobView = v.object({ ...JobFacts.entries, conversation_id: v.string(), running: v.boolean() });

export function managing(
  { store, turns, jobs }: Needs,
  tidy: () => void,
): Pick<Feature, "commands" | "routes" | "export"> {
  const runningTask = ({ task_id: id }: Job): string | undefined => (id && store.runs.live(id) ? id : undefined);

  const list = (user: User): Array<v.InferOutput<typeof JobView>> =>
    jobs
      .of(user)
      .map((job) =>
        v.parse(JobView, { ...job, conversation_id: conversationId(job), running: runningTask(job) !== undefined }),
      );

  const reset = (job: Job): void =>
    store.db.transaction((tx) => {
      if (job.task_id) turns.stop(job.task_id);
      store.blobs.remove(jobs.reread(job).blob_id);
      jobs.reset(tx, job);
      tx.scrub();
      tx.afterCommit(tidy);
    });

  const describe = (job: Job): string => {
    const facts = [
      runningTask(job) && "running",
      count(job.launches, "prompt"),
      amount(job.cost_usd, true),
      job.workdir,
    ];
    return `${job.name}: ${facts.filter(Boolean).join(", ")}`;
  };

  const command: SlashCommand = {
    name: "jobs",
    usage: "[reset|upgrade NAME]",
    summary: "List this chat's Claude Code jobs, or start one over",
    run({ user, session, args }) {
      if (args === "") {
        const here = jobs.of(user).filter(({ session_id: id }) => id === session.id);
        return {
          text: here.map(describe).join("\n") || "This chat has no Claude Code jobs.",
          buttons: here.flatMap((job) => {
            const task = runningTask(job);
            return task ? { label: `Stop ${job.name}`, command: `/tasks stop ${taskIdOf(task)}` } : [];
          }),
        };
      }
      const [, verb, name] = /^(reset|upgrade)\s+(.+)$/is.exec(args) ?? [];
      if (!verb || !name) throw invalid("use /jobs, /jobs reset NAME or /jobs upgrade NAME");
      const job = jobs.named(session.id, name);
      if (!job) throw notFound(`this chat has no job "${excerpt(name, 60)}"; /jobs lists them`);
      if (verb.toLowerCase() === "upgrade") {
        store.db.transaction((tx) => jobs.upgrade(tx, job));
        return { text: `${job.name} will carry on with the Claude Code that is installed.` };
      }
      reset(job);
      return { text: `${job.name} is reset: its next prompt starts a new conversation. Its files are untouched.` };
    },
  };

  return {
    commands: [command],
    export: list,
    routes: [
      route({
        method: "GET",
        path: "/jobs",
        summary: "List Claude Code jobs",
        answer: v.object({ jobs: v.array(JobView) }),
        handle: ({ user }) => ({ jobs: list(user) }),
      }),
      route({
        method: "POST",
        path: "/jobs/:id/reset",
        summary: "Stop a Claude Code job and forget its conversation",
        answer: v.object({ generation: v.number() }),
        handle({ user, param }) {
          const job = jobs.of(user).find(({ id }) => String(id) === param("id"));
          if (!job) throw notFound("no such job");
          reset(job);
          return { generation: job.generation + 1 };
        },
      }),
    ],
  };
}
