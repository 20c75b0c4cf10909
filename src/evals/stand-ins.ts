// An eval in this process never reaches the outside: such tools keep their schemas, and answer from the case.
import * as v from "valibot";
import { invalid } from "../base/errors.ts";
import { foreignCue } from "../engine/tools/cues.ts";
import { type BoundCall, defineTool, type Tool, ToolResult } from "../engine/tools/tool.ts";
import type { Feature } from "../features/feature.ts";
import type { Given } from "./cases.ts";
import { matches } from "./graders.ts";

/** Features and tools that reach outside, beyond those whose effect is `external`. */
const OUTSIDE = new Set(["web", "computer", "browser", "claude-code", "skill_install"]);

export function reachesOutside(feature: Feature, tool: Tool): boolean {
  return tool.effect === "external" || OUTSIDE.has(feature.name) || OUTSIDE.has(tool.name);
}

function refuse(): never {
  throw invalid("that is not available right now.");
}

function givenFeature({ name, summary, tools }: Given["features"][number]): Feature {
  const defined = tools.map(({ parameters = { type: "object" }, ...tool }) =>
    defineTool({ ...tool, foreignSchema: parameters, schema: v.unknown(), effect: "external", run: refuse }),
  );
  return { name, summary, tools: defined, cue: foreignCue({ name, description: summary }, defined) };
}

export function withStandIns(features: readonly Feature[], given: Given | undefined): Feature[] {
  const used = new Set<object>();
  /** Results that fit a call are given in order, and the last one again after that. */
  const givenCall = (name: string, args: unknown): BoundCall | undefined => {
    const fitting = given?.results.filter((each) => matches(each, { name, arguments: JSON.stringify(args) })) ?? [];
    const found = fitting.find((each) => !used.has(each)) ?? fitting.at(-1);
    if (!found) return undefined;
    return {
      consent: () => (found.asks ? { summary: name } : undefined),
      run() {
        used.add(found);
        return new ToolResult(found.result, { untrusted: found.untrusted, failed: found.failed });
      },
    };
  };
  const standIn = (feature: Feature, tool: Tool): Tool => ({
    ...tool,
    bind(args) {
      const real = tool.bind(args);
      return givenCall(tool.name, args) ?? (reachesOutside(feature, tool) ? refuse() : real);
    },
  });
  return [...features, ...(given?.features ?? []).map(givenFeature)].map((feature) => ({
    ...feature,
    get tools() {
      return feature.tools.map((tool) => standIn(feature, tool));
    },
  }));
}
