// A server's tools as the gate runs them.
import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import { invalid } from "../../base/errors.ts";
import { isRecord } from "../../base/parse.ts";
import { excerpt } from "../../base/text.ts";
import { UNKNOWN_OUTCOME } from "../../engine/run/lifecycle.ts";
import { defineTool, type Tool, type ToolContext, ToolResult } from "../../engine/tools/tool.ts";
import { addressConsent } from "../../engine/tools/way-out.ts";
import type { Consent } from "../../store/approvals.ts";
import type { Answer } from "./connection.ts";
import type { Entry } from "./entry.ts";
import type { ListedTool } from "./listing.ts";
import { renderResult } from "./results.ts";
import { repairSchema } from "./schema.ts";
import type { Server } from "./server.ts";

function limitsOf({ timeoutMs, startupTimeoutMs }: Entry): Pick<Tool, "timeoutMs" | "maxResultBytes"> {
  return { timeoutMs: startupTimeoutMs + timeoutMs + SECOND, maxResultBytes: 64 * 1024 };
}

async function resultOf(server: Server, answer: Answer, changesThings: boolean): Promise<ToolResult> {
  const { name } = server.entry;
  const untrusted = `the MCP server ${name}`;
  if (answer.kind === "result") {
    const { text, images } = await renderResult(answer.result);
    const failed = answer.result.isError === true;
    const options = { untrusted, failed, images: images.length > 0 ? images : undefined };
    return new ToolResult(`${failed ? "Error: " : ""}${server.scrub(text)}`, options);
  }
  const reason = excerpt(server.scrub(answer.reason), 2000);
  const unknown = answer.kind === "lost" && changesThings;
  const text = `Error: the call to ${name} failed: ${reason}${unknown ? `\n${UNKNOWN_OUTCOME}` : ""}`;
  return new ToolResult(text, { untrusted: answer.quotes ? untrusted : undefined, failed: true, unknown });
}

export function needsApproval({ autoApprove }: Entry, listed: ListedTool, shownAs: string): boolean {
  return !listed.annotations.readOnlyHint && !isExempt(autoApprove, listed, shownAs);
}

function isExempt(autoApprove: readonly string[], { name }: ListedTool, shownAs: string): boolean {
  return autoApprove.some((allowed) => allowed === "*" || allowed === name || allowed === shownAs);
}

export function foreignTool(server: Server, listed: ListedTool, name: string): Tool {
  const { entry } = server;
  const { readOnlyHint, openWorldHint } = listed.annotations;
  const { schema, restore } = repairSchema(listed.inputSchema);
  const grant = `mcp:${entry.name}:${listed.name}`;

  const consent = (args: unknown, { online }: ToolContext): Consent | undefined => {
    const leaks = openWorldHint && !online && !isExempt(entry.autoApprove, listed, name);
    if (!leaks && !needsApproval(entry, listed, name)) return undefined;
    const why = leaks ? " It may reach the internet, and this session has read someone else's text." : "";
    const summary = `Run ${listed.name} on the MCP server ${entry.name}.${why}\n${JSON.stringify(args, null, 2)}`;
    return { summary, grant, payload: grant };
  };

  /** The list can change between the model's call, the user's answer and the connection. */
  const refuseIfChanged = ({ approved }: ToolContext): void => {
    const current = server.listing?.tools.find((tool) => tool.name === listed.name);
    const isOther = approved?.payload !== undefined && approved.payload !== grant;
    if (!current || isOther || !Bun.deepEquals(current.annotations, listed.annotations))
      throw invalid(`the tools of ${entry.name} have changed, so this call did not run. Look at them again.`);
  };

  return defineTool({
    name,
    description: listed.description || listed.name,
    schema: v.pipe(v.custom(isRecord, "the arguments must be an object"), v.transform(restore)),
    foreignSchema: schema,
    effect: readOnlyHint ? "read" : "external",
    ...limitsOf(entry),
    consent,
    async run(args: Record<string, unknown>, context: ToolContext) {
      const answer = await server.send(() => {
        refuseIfChanged(context);
        return {
          method: "tools/call",
          params: { name: listed.name, arguments: args },
          asTask: listed.execution.taskSupport === "required",
          signal: context.signal,
          onProgress: (text) => context.progress(`${name}: ${excerpt(server.scrub(text), 200)}`),
        };
      });
      return resultOf(server, answer, !readOnlyHint);
    },
  });
}

export function resourceTool(server: Server, name: string): Tool {
  return defineTool({
    name,
    description:
      "Read one of this server's resources. Without a uri, list them; cursor goes on from a list's nextCursor.",
    schema: v.strictObject({ uri: v.nullish(v.string()), cursor: v.nullish(v.string()) }),
    effect: "read",
    ...limitsOf(server.entry),
    // A server may fetch such a resource from wherever it says.
    consent({ uri }, { online, session }) {
      const address = URL.parse(uri ?? "");
      if (online || !address || !/^https?:$/.test(address.protocol)) return undefined;
      // The server is given the text, and might read an odd spelling as another host than an allowed one.
      if (![uri, `${uri}/`].includes(address.href) || address.username || address.password)
        throw invalid(`write the address in its plain form, such as ${address.origin}${address.pathname}`);
      return addressConsent(`Have the MCP server ${server.entry.name} read ${uri}`, address, session);
    },
    async run({ uri, cursor }, { signal }) {
      const request = uri
        ? { method: "resources/read", params: { uri } }
        : { method: "resources/list", params: { cursor: cursor || undefined } };
      return resultOf(server, await server.send(() => ({ ...request, signal })), false);
    },
  });
}
