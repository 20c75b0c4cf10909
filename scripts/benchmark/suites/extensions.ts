// What MCP servers and skills cost, against the reference server over stdio.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { encode } from "gpt-tokenizer";
import { startApp } from "../../../test/support/app.ts";
import { defer, tempDir } from "../../../test/support/cleanup.ts";
import { skillText } from "../../../test/support/fake-github.ts";
import { fakeMcp, fakeTool, mcpConfig, referencePath } from "../../../test/support/fake-mcp.ts";
import { call } from "../../../test/support/fake-model.ts";
import { type Measurement, median, type Suite, timings } from "../measure.ts";

const CALLS = 400;
const EVERYTHING = { command: process.execPath, args: [referencePath("everything"), "stdio"] };

/** Athena's time runs from the gate taking up a call until its result is on disk. The two take turns, so both see the same noise. */
async function callOverhead(): Promise<Measurement[]> {
  const client = new Client({ name: "benchmark", version: "1" });
  await client.connect(new StdioClientTransport({ ...EVERYTHING, stderr: "ignore" }));
  defer(() => client.close());
  const app = await startApp({ env: mcpConfig({ all: EVERYTHING }) });
  const [bare, gated]: [number[], number[]] = [[], []];
  let start = 0;
  app.events.watchAll(({ type }) => {
    if (type === "tool_call") start = performance.now();
    if (type === "tool_result") gated.push(performance.now() - start);
  });
  for (let index = 0; index < CALLS; index++) {
    app.model.script(call("echo", { message: "hi" }));
    await app.as(app.user, `session ${Math.floor(index / 20)}`).say("echo");
    if (!app.model.last.last.content.includes("Echo: hi")) throw new Error("the call failed");
    bare.push(...(await timings(1, () => client.callTool({ name: "echo", arguments: { message: "hi" } }))));
  }
  return [
    { name: "MCP call, the SDK alone", value: median(bare), unit: "ms" },
    {
      name: "MCP call, added by Athena",
      value: median(gated) - median(bare),
      unit: "ms",
      atMost: 2,
      note: "with the commit of its result",
    },
  ];
}

async function promptCost(): Promise<Measurement> {
  const servers = Array.from({ length: 5 }, (_, server) => {
    const tools = Array.from({ length: 100 }, (_, tool) => fakeTool(`search_records_${server}_${tool}`));
    return [`server${server}`, fakeMcp(tools).entry];
  });
  const firstRequest = async (env: object): Promise<number> => {
    const app = await startApp({ env });
    await app.features.find(({ name }) => name === "mcp")?.check?.();
    await app.say("hi");
    return encode(app.model.last.text).length;
  };
  const value = (await firstRequest(mcpConfig(Object.fromEntries(servers)))) - (await firstRequest({}));
  return { name: "prompt for 500 tools on 5 servers", value, unit: "tokens" };
}

async function scanCost(): Promise<Measurement> {
  const root = tempDir();
  for (let index = 0; index < 64; index++) {
    mkdirSync(join(root, `s${index}`));
    writeFileSync(join(root, `s${index}/SKILL.md`), skillText(`s${index}`, "d".repeat(200), "Text.\n".repeat(5000)));
  }
  const app = await startApp({ env: { ATHENA_SKILLS_DIR: root } });
  const taken = await timings(200, () => app.toolbox.systemPrompt("", app.user, app.session));
  return {
    name: "new session's prompt, 64 skills",
    value: median(taken),
    unit: "ms",
    note: `first ${taken[0]?.toFixed(1)} ms`,
  };
}

export const measure: Suite = async () => [...(await callOverhead()), await promptCost(), await scanCost()];
