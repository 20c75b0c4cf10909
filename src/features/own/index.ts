import type { Tool } from "../../engine/tools/tool.ts";
import type { Feature } from "../feature.ts";

/** The tools of `src/agent.ts`. */
export function ownFeature(given: readonly Tool[]): Feature {
  const tools = given.map((tool): Tool => ({ offer: tool.cue ? "opened" : "always", ...tool }));
  const closed = tools.filter(({ offer }) => offer === "opened");
  return {
    name: "own",
    summary: `the owner's tools: ${closed.map(({ name }) => name).join(", ")}`,
    tools,
    cue: (gist) => closed.filter(({ cue }) => cue?.(gist)),
  };
}
