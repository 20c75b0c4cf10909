// One server's entry in the file. No message here quotes a value, which may be a secret.
import * as v from "valibot";
import { SECOND } from "../../base/clock.ts";
import { parseEnvFile } from "../../base/env-file.ts";
import { invalid } from "../../base/errors.ts";
import { expandHome } from "../../base/files.ts";
import { isRecord, parse } from "../../base/parse.ts";
import { inOwnWords } from "./dialects.ts";
import type { Expander } from "./variables.ts";

const text = v.string("must be text");
/** People write a port or a switch without quotes. */
const scalar = v.pipe(v.union([v.string(), v.number(), v.boolean()], "must be text"), v.transform(String));
const scalars = v.pipe(v.custom(isRecord, "must be an object of names and values"), v.record(v.string(), scalar));
const SECONDS = "must be a number of seconds above 0, up to 86400";
const flag = v.nullish(v.boolean("must be true or false, without quotes"));
const seconds = v.pipe(v.number(SECONDS), v.gtValue(0, SECONDS), v.maxValue(86_400, SECONDS));
const toolNames = v.array(text, "must be a list of tool names");
const PORT = "must be a port number";
const identity = v.pipe(
  text,
  v.regex(/^(\*|[^:\s]+:.+)$/, 'must be "*" or TRANSPORT:ID, as `athena users list` shows it'),
);

const OAuth = v.object(
  {
    clientId: v.optional(text),
    clientSecret: v.optional(text),
    scope: v.optional(text),
    callbackPort: v.optional(v.pipe(v.number(PORT), v.integer(PORT), v.minValue(1, PORT), v.maxValue(65_535, PORT))),
  },
  "must be an object",
);

const Written = v.object({
  type: v.nullish(
    v.pipe(
      text,
      v.transform((type) => type.toLowerCase().replace(/^streamable[-_]?(http)?$/, "http")),
      v.picklist(["stdio", "http", "sse"], "must be stdio, http, streamable-http or sse"),
    ),
  ),
  command: v.nullish(v.pipe(text, v.nonEmpty("must not be empty"))),
  args: v.nullish(v.array(scalar, "must be a list, with one item for each argument"), []),
  env: v.nullish(scalars, {}),
  envFile: v.nullish(text),
  cwd: v.nullish(text),
  url: v.nullish(text),
  headers: v.nullish(scalars, {}),
  oauth: v.nullish(OAuth, {}),
  timeoutSecs: v.nullish(seconds, 120),
  startupTimeoutSecs: v.nullish(seconds, 60),
  disabled: flag,
  enabled: flag,
  description: v.nullish(text),
  includeTools: v.nullish(toolNames),
  excludeTools: v.nullish(toolNames, []),
  autoApprove: v.nullish(v.array(text, 'must be a list of tool names, or ["*"]'), []),
  users: v.nullish(v.array(identity, 'must be a list of TRANSPORT:ID, or ["*"]'), []),
});
type Written = v.InferOutput<typeof Written>;

export interface Program {
  kind: "stdio";
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string | undefined;
}

export interface Remote {
  kind: "http";
  url: string;
  /** The entry says that it speaks the older SSE transport. One that does not say may speak it too. */
  isSse: boolean;
  headers: Record<string, string>;
  oauth: v.InferOutput<typeof OAuth>;
}

export interface Entry
  extends Pick<Written, "includeTools" | "excludeTools" | "autoApprove" | "users" | "description"> {
  name: string;
  link: Program | Remote;
  timeoutMs: number;
  startupTimeoutMs: number;
}

function programOf(command: string, { args, env, envFile, cwd }: Written, expander: Expander): Program {
  const filed = envFile ? parseEnvFile(expander.read(expander.expand(envFile, "envFile"), "envFile"), "envFile") : {};
  for (const [name, value] of Object.entries(filed)) expander.hide(name, value);
  return {
    kind: "stdio",
    command: expandHome(expander.expand(command, "command")),
    args: args.map((arg) => expander.expand(arg, "args")),
    env: { ...filed, ...expander.expandAll(env, "env") },
    cwd: cwd ? expandHome(expander.expand(cwd, "cwd")) : undefined,
  };
}

function remoteOf(address: string, { type, headers: written, oauth }: Written, expander: Expander): Remote {
  const url = URL.parse(expander.expand(address, "url"));
  if (!url || !/^https?:$/.test(url.protocol)) throw invalid("url must be an http:// or https:// address");
  if (url.username || url.password) throw invalid("url holds a login; put it in an Authorization header");
  const headers = expander.expandAll(written, "headers");
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw invalid("headers has a name that HTTP does not allow");
    if (!/^[\t -~]*$/.test(value)) throw invalid(`headers.${name} must be plain ASCII on one line`);
  }
  // Some services put the key in the address.
  for (const part of [...url.pathname.split("/"), ...url.searchParams.values()])
    if (part.length >= 16 && /\d/.test(part)) expander.hide("url", part);
  const clientSecret =
    oauth.clientSecret && expander.expandAll({ clientSecret: oauth.clientSecret }, "oauth").clientSecret;
  const clientId = oauth.clientId && expander.expand(oauth.clientId, "oauth.clientId");
  return { kind: "http", url: url.href, isSse: type === "sse", headers, oauth: { ...oauth, clientId, clientSecret } };
}

function linkOf(written: Written, expander: Expander): Program | Remote {
  const { type, command, url } = written;
  if (command && url) throw invalid("it has both a command and a url");
  if (command && (type ?? "stdio") === "stdio") return programOf(command, written, expander);
  if (url && type !== "stdio") return remoteOf(url, written, expander);
  throw invalid(type ? `type ${type} needs a ${type === "stdio" ? "command" : "url"}` : "it needs a command or a url");
}

export function parseEntry(name: string, value: unknown, expander: Expander): Entry {
  if (!isRecord(value)) throw invalid("its entry must be an object");
  const written = parse(Written, inOwnWords(value));
  const { description, includeTools, excludeTools, autoApprove, users } = written;
  const deadlines = { timeoutMs: written.timeoutSecs * SECOND, startupTimeoutMs: written.startupTimeoutSecs * SECOND };
  return {
    name,
    link: linkOf(written, expander),
    description,
    includeTools,
    excludeTools,
    autoApprove,
    users,
    ...deadlines,
  };
}

export function offersTool({ includeTools, excludeTools }: Entry, name: string): boolean {
  return (includeTools?.includes(name) ?? true) && !excludeTools.includes(name);
}

/** Enough to recognise a server by, and nothing that could hold a key. */
export function whereIs({ link }: Entry): string {
  return link.kind === "http" ? new URL(link.url).origin : link.command;
}
