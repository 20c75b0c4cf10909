import type { Feature } from "../feature.ts";
import type { Needs } from "./hub.ts";

/** With no file of servers, none of the rest of this folder is loaded. */
export async function mcpFeature(needs: Needs): Promise<Feature> {
  const base = { name: "mcp", summary: "tools from MCP servers", tools: [] };
  if (needs.config.ATHENA_MCP_CONFIG === undefined) {
    return {
      ...base,
      check: async () => [{ name: "MCP", status: "off", detail: "no servers", fix: "Set ATHENA_MCP_CONFIG" }],
    };
  }
  const hub = new (await import("./hub.ts")).Hub(needs);
  return {
    ...base,
    parts: (user) => hub.featuresOf(user),
    background: async () => hub.start(),
    // The command line has no background, and connects only once it runs a turn.
    beforeModelCall() {
      hub.start();
      return [];
    },
    check: () => hub.check(),
    close: () => hub.close(),
  };
}
