// What the model asks of Claude Code.
import * as v from "valibot";
import { HOUR } from "../../base/clock.ts";
import { invalid, messageOf } from "../../base/errors.ts";
import { amount, described, line, whole } from "../../base/fields.ts";
import { type Reach, ReachFields, reachOf } from "../../base/reach.ts";
import type { Computers } from "../../sandbox/computers.ts";
import type { User } from "../../store/users.ts";

export const MAX_LAUNCH_MS = 2 * HOUR;

const text = v.pipe(
  v.string(),
  v.check((given) => given.trim() !== "", "must not be blank"),
);

export const Order = v.strictObject({
  job: described(line(60), "A short name, such as the project's. The same name continues that conversation"),
  prompt: described(text, "The whole request: it cannot see this chat"),
  model: v.nullish(line(100)),
  effort: v.nullish(v.picklist(["low", "medium", "high", "xhigh", "max"])),
  max_turns: v.nullish(whole(1, 1000)),
  system_prompt: v.nullish(described(text, "Replaces its own")),
  // The bound of 0 keeps an empty list, which allows nothing, from being taken for a blank.
  allowed_tools: v.nullish(
    described(
      v.pipe(v.array(line(200)), v.minLength(0)),
      "What it may do besides reading, such as Edit or Bash(npm test). Default: all",
    ),
  ),
  bare: v.nullish(described(v.boolean(), "Only Bash, Edit and Read, and far fewer tokens"), true),
  max_budget_usd: v.nullish(amount(0.001, 10_000)),
  workdir: v.nullish(described(line(1000), "An existing folder in /workspace. The job remembers it")),
  output_schema: v.nullish(
    described(v.looseObject({ type: v.literal("object", 'must be "object"') }), "A JSON Schema for its answer"),
  ),
  fresh: v.nullish(described(v.boolean(), "Sees and keeps no conversation: for an independent review"), false),
  secrets: described(ReachFields.entries.secrets, "The user's secrets that it needs, such as for a private repository"),
  sites: described(ReachFields.entries.sites, "The only hosts that it needs besides its secrets'. Default: any"),
  offline: v.nullish(described(v.boolean(), "It needs no internet"), false),
});
export type Order = v.InferOutput<typeof Order>;

/** What its card shows, and its launch may use. Throws if a secret is missing. */
export function reachOfOrder(order: Order, computers: Computers, user: User): Reach {
  const { sites, secrets } = reachOf(order);
  return { sites: [...new Set([...sites, ...computers.sitesOf(user, secrets)])], secrets };
}

/** Says what is wrong with a value, if anything is. */
export type OutputCheck = (output: unknown) => string | undefined;

export async function outputCheck({ output_schema: schema }: Order): Promise<OutputCheck | undefined> {
  if (!schema) return undefined;
  const { AjvJsonSchemaValidator } = await import("@modelcontextprotocol/sdk/validation/ajv");
  try {
    // An asynchronous schema would pass anything.
    const synchronous = Object.assign({}, schema, { $async: false });
    const validate = new AjvJsonSchemaValidator().getValidator(synchronous);
    return (output) => validate(output).errorMessage;
  } catch (error) {
    throw invalid(`output_schema is not a valid JSON Schema: ${messageOf(error)}`);
  }
}

/** The order, for an approval card, which has its own lines for sites and secrets. */
export function describeOrder({ job, prompt, sites: _sites, secrets: _secrets, ...options }: Order): string {
  const settings = Object.entries(options)
    .filter(([name, value]) => value != null && value !== (name === "bare"))
    .map(([name, value]) => `${name}: ${JSON.stringify(value)}`);
  return [`Start Claude Code on the job "${job}", in your workspace.`, ...settings, "", prompt].join("\n");
}
