// The tools that run code.

import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import { described, whole } from "../../base/fields.ts";
import { includesSite, isEmpty, ReachFields, reachOf } from "../../base/reach.ts";
import { defineTool, type Tool, type ToolContext, ToolResult } from "../../engine/tools/tool.ts";
import { approvedReach, openingConsent, reachConsent } from "../../engine/tools/way-out.ts";
import type { Computers } from "../../sandbox/computers.ts";
import type { Language } from "../../sandbox/sandbox.ts";
import { mayUse } from "../../sandbox/scope.ts";
import type { Consent } from "../../store/approvals.ts";

const DEFAULT_TIMEOUT_SECS = 120;
const MAX_TIMEOUT_SECS = 1800;
/** Leaves time to start a sandbox, which may pull an image. */
const TOOL_TIMEOUT_MS = (MAX_TIMEOUT_SECS + 300) * SECOND;
/** Leaves room in 16 KiB for the notes. */
const OUTPUT_BYTES = 15 * 1024;

const Options = v.object({
  timeout_secs: v.nullish(whole(1, MAX_TIMEOUT_SECS), DEFAULT_TIMEOUT_SECS),
  sites: described(ReachFields.entries.sites, "Every host that it needs; for pip, the index and its file host"),
  secrets: ReachFields.entries.secrets,
  network: v.nullish(described(v.boolean(), "true if it needs any host")),
});
type Options = v.InferOutput<typeof Options>;

function refusalNote(sites: string[]): string {
  return `The network is closed to ${sites.join(", ")}. If this needs that, repeat it with sites: ${JSON.stringify(sites)} and any that it had, which asks the user.`;
}

/** Ask at the end of a call: another session may have brought something in from outside meanwhile. */
export function fromSandbox(computers: Computers, { user }: ToolContext): { untrusted?: string } {
  return { untrusted: computers.taint.isTainted(user.id) ? "the sandbox" : undefined };
}

export function commandTools(computers: Computers): Tool[] {
  const consent = (
    language: Language,
    code: string,
    args: Options,
    { user, session }: ToolContext,
  ): Consent | undefined => {
    const action = `Run in ${language}:\n${code}`;
    const [scope, named] = [computers.scopeOf(session.id), reachOf(args)];
    const sites = [...new Set([...named.sites, ...computers.sitesOf(user, named.secrets)])];
    const secrets = named.secrets.filter((name) => !mayUse(scope, name));
    if (!scope.online && (args.network || !computers.backend.guardsNetwork)) return openingConsent(action, secrets);
    const unopened = scope.online ? [] : sites.filter((site) => !includesSite(scope.sites, site));
    // A card for a secret says where it goes, even if those sites are open.
    const asked = { sites: secrets.length > 0 ? sites : unopened, secrets };
    return isEmpty(asked) ? undefined : reachConsent(action, asked, { mayLast: session.reach === null });
  };

  const run = async (type: Language, code: string, args: Options, context: ToolContext): Promise<ToolResult> => {
    const computer = computers.open(context, approvedReach(context));
    const ran = await computer.run({ type, code, timeoutMs: args.timeout_secs * SECOND, maxBytes: OUTPUT_BYTES });
    return new ToolResult(
      computer.report(ran, ...(ran.refused ? [refusalNote(ran.refused)] : [])),
      fromSandbox(computers, context),
    );
  };

  return [
    defineTool({
      name: "shell",
      description: "Run bash in your Linux sandbox, with no terminal. cd and exports carry over; /workspace lasts.",
      schema: v.strictObject({ command: v.string(), ...Options.entries }),
      effect: "external",
      offer: "always",
      timeoutMs: TOOL_TIMEOUT_MS,
      consent: (args, context) => consent("bash", args.command, args, context),
      run: (args, context) => run("bash", args.command, args, context),
    }),
    defineTool({
      name: "run_code",
      description:
        "Run Python in an interpreter that keeps its variables. The last expression is shown. Save charts to files.",
      schema: v.strictObject({ language: v.nullish(v.picklist(["python"])), code: v.string(), ...Options.entries }),
      effect: "external",
      timeoutMs: TOOL_TIMEOUT_MS,
      consent: (args, context) => consent("python", args.code, args, context),
      run: (args, context) => run("python", args.code, args, context),
    }),
  ];
}
