import { existsSync, statSync } from "node:fs";
import { SECOND } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import type { Feature } from "../feature.ts";
import type { Hub, Needs } from "./hub.ts";

/** A look costs microseconds. Unlike a watch, it follows a file that is new, replaced, linked or mounted. */
const LOOK_MS = SECOND;

function stampOf(path: string | undefined): string {
  if (path === undefined || !existsSync(path)) return "";
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

/** Until there is a file of servers, none of the rest of this folder is loaded. */
export async function mcpFeature(needs: Needs): Promise<Feature> {
  const { ATHENA_MCP_CONFIG: path, envFile, variables } = needs.config;
  let hub: Hub | undefined;
  let seen: string | undefined;
  let timer: Timer | undefined;
  let following: Promise<void> = Promise.resolve();

  const follow = async (): Promise<void> => {
    if (!hub && !variables.ATHENA_MCP_CONFIG && !existsSync(path)) return;
    // A server's key may arrive in the settings file after its entry does.
    const stamp = `${stampOf(path)} ${stampOf(envFile)}`;
    if (stamp === seen) return;
    seen = stamp;
    if (hub) await hub.reload();
    else hub = new (await import("./hub.ts")).Hub(needs);
    if (timer) hub.start();
  };
  const start = (): void => {
    timer ??= setInterval(() => {
      following = following.then(follow).catch((error: unknown) => needs.log.warn(`${path}: ${messageOf(error)}`));
    }, LOOK_MS).unref();
    hub?.start();
  };

  await follow();
  return {
    name: "mcp",
    summary: "tools from MCP servers",
    tools: [],
    parts: (user) => hub?.featuresOf(user) ?? [],
    background: async () => start(),
    // The command line has no background, and connects only once it runs a turn.
    beforeModelCall() {
      start();
      return [];
    },
    check: async () => hub?.check() ?? [{ name: "MCP", status: "off", detail: "no servers", fix: "athena mcp add" }],
    async close() {
      clearInterval(timer);
      await following;
      await hub?.close();
    },
  };
}
