import { messageOf } from "../../../base/errors.ts";
import { ModelError } from "../../../model/errors.ts";
import type { Feature } from "../../feature.ts";
import type { Compactor, Needs } from "./compactor.ts";
import { surelyFits } from "./limits.ts";
import { requestSize } from "./survey.ts";

/** A conversation this short leaves nothing to save, so not even its prefix is measured. */
const NEGLIGIBLE_TOKENS = 500;

/** List it after the features that add to the context, so that it counts what they add. */
export function compactionFeature(services: Needs): Feature {
  const threshold = surelyFits(services.config);
  let loaded: Promise<Compactor> | undefined;
  const compactor = (): Promise<Compactor> =>
    (loaded ??= import("./compactor.ts").then((module) => new module.Compactor(services)));
  return {
    name: "compaction",
    summary: "summarise the older part of a long conversation",
    tools: [],
    beforeModelCall(next) {
      const { context, runId, overflow } = next;
      if (!overflow && context.size.tokens < NEGLIGIBLE_TOKENS) return [];
      const size = requestSize(services, next) + context.imageTokens(runId);
      return overflow || size > threshold ? compactor().then((ready) => ready.beforeCall(next, size)) : [];
    },
    async check() {
      const model = services.config.ATHENA_COMPACT_MODEL;
      if (!model) return [];
      const name = "summary model";
      try {
        await services.provider.check(model);
        return [{ name, status: "ok", detail: model }];
      } catch (error) {
        const detail = error instanceof ModelError ? error.detail : messageOf(error);
        return [{ name, status: "failed", detail, fix: "Correct ATHENA_COMPACT_MODEL, or unset it" }];
      }
    },
    commands: [
      {
        name: "compact",
        summary: "Summarise the earlier conversation, to send less",
        run: async (call) => ({ text: await (await compactor()).onRequest(call) }),
      },
      {
        name: "context",
        summary: "Show what fills the model's window",
        run: async (call) => ({ text: await (await import("./report.ts")).contextReport(services, call) }),
      },
    ],
  };
}
