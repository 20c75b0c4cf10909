import { messageOf } from "../../base/errors.ts";
import type { Computers } from "../../sandbox/computers.ts";
import type { Feature } from "../feature.ts";
import { Jobs } from "./jobs.ts";
import { managing } from "./managing.ts";
import type { Services } from "./needs.ts";
import { launchTool, startTool } from "./tools.ts";
import { Volumes } from "./volumes.ts";

const GRANT = "claude-code";

export function workingParts(services: Services, computers: Computers): Omit<Feature, "name" | "summary"> {
  const { config, store, delivery, log } = services;
  const jobs = new Jobs(services);
  const volumes = new Volumes(services, computers.backend);
  const needs = { ...services, computers, jobs, volumes };

  /** Saving goes on after a stop, and the database must stay open for it. */
  const unfinished = new Set<Promise<unknown>>();
  const seeThrough = <T>(work: Promise<T>): Promise<T> => {
    unfinished.add(work);
    return work.finally(() => unfinished.delete(work));
  };
  const tidy = (): void =>
    void seeThrough(volumes.tidy()).catch((error: unknown) => log.warn(`Claude Code: ${messageOf(error)}`));

  return {
    ...managing(needs, tidy),
    allows: (user) => user.isOwner || store.users.hasGrant(user, GRANT),
    tools: [
      startTool(needs),
      launchTool((order, context) => {
        const job = order.fresh ? undefined : jobs.named(context.session.parentId, order.job);
        return seeThrough(import("./launch.ts").then(({ Launch }) => new Launch(needs, order, context, job).run()));
      }),
    ],
    onRunEnd(tx, { status }, { kind, name, parentId, tainted }) {
      const chat = kind === "job" && parentId !== null && store.sessions.find(parentId);
      if (!chat) return;
      // A launch that gave no result taints its chat too, since the next launch resumes what this one read.
      if (tainted) store.sessions.taint(chat.id);
      // Otherwise the model would go on believing that it runs.
      if (status === "stopped") delivery.post(chat, { text: `${name} was stopped. What it did so far stays done.` });
      tx.afterCommit(tidy);
    },
    onSessionDeleted: tidy,
    onUserDeleted: () => volumes.tidy(),
    background: async () => tidy(),
    check: async () => [await (await import("./program.ts")).checkProgram(config, computers.backend)],
    async close() {
      await Promise.allSettled(unfinished);
    },
  };
}
