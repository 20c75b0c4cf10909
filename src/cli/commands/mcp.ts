import { invalid, notFound } from "../../base/errors.ts";
import { isRecord, tryJson } from "../../base/parse.ts";
import { count, excerpt, printable } from "../../base/text.ts";
import { readServerList } from "../../features/mcp/config-file.ts";
import { addServer, removeServer } from "../../features/mcp/edit-file.ts";
import { type Remote, whereIs } from "../../features/mcp/entry.ts";
import { Hub, type Offer } from "../../features/mcp/hub.ts";
import { forgetLogin, loginFile } from "../../features/mcp/logins.ts";
import { needsApproval } from "../../features/mcp/tools.ts";
import { type Command, command, group } from "../command.ts";
import type { Host } from "../host.ts";
import { takeOption } from "../options.ts";
import { columns, print, remark } from "../print.ts";

const SERVER = { name: { type: "positional", required: true, description: "Its name in the file" } } as const;

function describe({ server: { entry }, members, problem }: Offer & { problem: string | undefined }): string {
  const label = `${entry.name} (${whereIs(entry)})`;
  if (problem !== undefined) return `${label}: unavailable: ${problem}`;
  const users = entry.users.includes("*") ? "everyone" : ["the owner", ...entry.users].join(", ");
  const rows = members.map(({ tool, listed }) => [
    tool.name,
    tool.effect === "read" ? "read-only" : listed && needsApproval(entry, listed, tool.name) ? "asks" : "auto-approved",
    excerpt(`${listed && listed.name !== tool.name ? `(its ${listed.name}) ` : ""}${tool.description}`, 70),
  ]);
  return `${label}: connected, ${count(rows.length, "tool")}, for ${users}\n${columns(rows)}`.trimEnd();
}

async function remoteNamed(host: Host, name: string): Promise<{ remote: Remote; file: string }> {
  const { ATHENA_MCP_CONFIG: path, variables, home } = await host.config();
  const { entries, leftOut } = readServerList(path, variables);
  const link = entries.find((entry) => entry.name === name)?.link;
  if (!link) {
    const problems = leftOut.map((problem) => `\n${problem.name} is left out: ${problem.reason}`).join("");
    throw notFound(
      `there is no server named ${name}; there are: ${entries.map((entry) => entry.name).join(", ") || "none"}${problems}`,
    );
  }
  if (link.kind !== "http") throw invalid(`${name} is a local program; give it its keys in env`);
  return { remote: link, file: loginFile(home, name, link) };
}

async function readPasted(arrive: (address: string) => boolean): Promise<void> {
  for await (const line of console) {
    if (arrive(line)) return;
    if (line.trim() !== "") remark("That is not the address of this sign-in. It starts with http://localhost.");
  }
}

const list = command({
  summary: "Connect to each server, and show its state and tools",
  async run(_args, host) {
    // The servers are stopped on exit, which the default handling of Ctrl-C would skip.
    process.on("SIGINT", () => process.exit(130));
    const hub = new Hub(await host.app());
    const surveyed = await hub.survey();
    const { disabled, leftOut } = hub.list;
    const sections = [
      ...surveyed.map(describe),
      ...disabled.map((name) => `${name}: disabled`),
      ...leftOut.map(({ name, reason }) => `${name} is left out: ${reason}`),
    ];
    print(printable(sections.join("\n\n")) || "No servers. Add one with `athena mcp add`.");
    return hub.close();
  },
});

/** Takes every `NAME=VALUE` or `NAME: VALUE` that one of these options gives out of `words`. */
function takePairs(words: string[], ...options: string[]): Record<string, string> | undefined {
  const pairs: Array<[string, string]> = [];
  for (const option of options) {
    for (let pair = takeOption(words, option); pair !== undefined; pair = takeOption(words, option)) {
      const [, name, value] = /^([^=:\s]+)(?:=|:\s*)(.*)$/s.exec(pair) ?? [];
      if (name === undefined || value === undefined) throw invalid(`${option} takes NAME=VALUE or "NAME: VALUE"`);
      pairs.push([name, value]);
    }
  }
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

function entryOf(target: string, args: string[], extra: Record<string, unknown>): object {
  const isAddress = /^https?:\/\//i.test(target);
  const isJson = target.trimStart().startsWith("{");
  if ((isAddress || isJson) && args.length > 0) throw invalid("only a command takes arguments");
  if (isAddress && extra.env) throw invalid("--env is for a command; give an address its key with --header");
  if (isAddress) return { url: target, ...extra };
  if (!isJson && extra.headers) throw invalid("--header is for an address; give a command its key with --env");
  if (!isJson) return { command: target, args, ...extra };
  const written = tryJson(target);
  if (!isRecord(written)) throw invalid("the entry is not valid JSON");
  return { ...written, ...Object.fromEntries(Object.entries(extra).filter(([, value]) => value !== undefined)) };
}

function adding(pairs: Record<string, unknown>): Command {
  return command({
    summary: "Add a server: athena mcp add NAME URL, or NAME -- COMMAND ARGS",
    args: {
      ...SERVER,
      target: { type: "positional", required: true, description: "Its address, its command, or its entry as JSON" },
      env: { type: "string", alias: "e", description: "NAME=VALUE for a command; may be repeated" },
      header: { type: "string", alias: "H", description: '"NAME: VALUE" for an address; may be repeated' },
      transport: { type: "string", description: "stdio, http or sse; found out if left out" },
      description: { type: "string", description: "What it is for, in your own words" },
    },
    variadic: true,
    async run({ name, target, transport, description, _: words }, host) {
      const { ATHENA_MCP_CONFIG: path, variables } = await host.config();
      addServer(path, name, entryOf(target, words.slice(2), { type: transport, description, ...pairs }), variables);
      print(`Added ${name} to ${path}. \`athena mcp list\` shows whether it connects.`);
    },
  });
}

/** Options that repeat are taken out first, since the parser keeps only the last. */
const add: Command = {
  summary: adding({}).summary,
  invoke(given, ...rest) {
    const words = [...given];
    const pairs = { env: takePairs(words, "--env", "-e"), headers: takePairs(words, "--header", "-H") };
    return adding(pairs).invoke(words, ...rest);
  },
};

const remove = command({
  summary: "Take a server out of the file, and forget its sign-in",
  args: SERVER,
  async run({ name }, host) {
    const { ATHENA_MCP_CONFIG: path, variables, home } = await host.config();
    const link = readServerList(path, variables).entries.find((entry) => entry.name === name)?.link;
    removeServer(path, name);
    if (link?.kind === "http") forgetLogin(loginFile(home, name, link));
    print(`Removed ${name} from ${path}.`);
  },
});

const login = command({
  summary: "Sign in to a remote server with OAuth",
  args: SERVER,
  async run({ name }, host) {
    const { remote, file } = await remoteNamed(host, name);
    await (await import("../../features/mcp/sign-in.ts")).signIn(file, remote, (url, arrive) => {
      print(`Open this address and approve:\n\n${url.href}\n`);
      print(
        "If your browser is on another machine, it ends at a page that does not load. Paste that page's address here.",
      );
      void readPasted(arrive);
    });
    print(`Signed in to ${name}.`);
  },
});

const logout = command({
  summary: "Forget the sign-in to a remote server",
  args: SERVER,
  async run({ name }, host) {
    const { file } = await remoteNamed(host, name);
    print(forgetLogin(file) ? `Signed out of ${name}.` : `There was no sign-in to ${name}.`);
  },
});

export const mcp = group({ list, add, remove, login, logout }, "list");
