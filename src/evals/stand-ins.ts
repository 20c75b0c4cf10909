// An eval in this process never reaches the outside: such tools keep their schemas, and answer from the case.
import * as v from "valibot";
import { invalid } from "../base/errors.ts";
import type { Feature } from "../engine/feature.ts";
import { defineTool, type Tool, ToolResult } from "../engine/tool.ts";
import type { Given } from "./cases.ts";
import { matches } from "./graders.ts";

const OUTSIDE_FEATURES = new Set(["web", "computer", "browser", "claude-code"]);

function refuse(): never {
  throw invalid("that is not available right now.");
}

function givenFeature({ name, summary, tools }: Given["features"][number]): Feature {
  return {
    name,
    summary,
    tools: tools.map(({ parameters = { type: "object" }, ...tool }) =>
      defineTool({ ...tool, foreignSchema: parameters, schema: v.unknown(), effect: "external", run: refuse }),
    ),
  };
}

export function withStandIns(features: readonly Feature[], given: Given | undefined): Feature[] {
  const results = given?.results ?? [];
  const used = new Set<object>();
  /** Results that fit a call are given in order, and the last one again after that. */
  const resultFor = (name: string, args: unknown): ToolResult | undefined => {
    const fitting = results.filter((each) => matches(each, { name, arguments: JSON.stringify(args) }));
    const found = fitting.find((each) => !used.has(each)) ?? fitting.at(-1);
    if (!found) return undefined;
    used.add(found);
    return new ToolResult(found.result, { untrusted: found.untrusted, failed: found.failed });
  };
  const standIn = (tool: Tool, isOutside: boolean): Tool => ({
    ...tool,
    bind(args) {
      const real = tool.bind(args);
      return { ...real, run: (context) => resultFor(tool.name, args) ?? (isOutside ? refuse() : real.run(context)) };
    },
  });
  return [...features, ...(given?.features ?? []).map(givenFeature)].map((feature) => ({
    ...feature,
    tools: feature.tools.map((tool) => standIn(tool, OUTSIDE_FEATURES.has(feature.name) || tool.effect === "external")),
  }));
}
