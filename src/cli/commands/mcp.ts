import { invalid, notFound } from "../../base/errors.ts";
import { count, excerpt, printable } from "../../base/text.ts";
import { readServerList } from "../../features/mcp/config-file.ts";
import { type Remote, whereIs } from "../../features/mcp/entry.ts";
import { Hub, type Offer } from "../../features/mcp/hub.ts";
import { forgetLogin, loginFile } from "../../features/mcp/logins.ts";
import { needsApproval } from "../../features/mcp/tools.ts";
import { command, group } from "../command.ts";
import type { Host } from "../host.ts";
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
  if (path === undefined) throw invalid("ATHENA_MCP_CONFIG is not set");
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
    if ((await host.config()).ATHENA_MCP_CONFIG === undefined)
      return print("No servers: ATHENA_MCP_CONFIG is not set.");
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
    print(printable(sections.join("\n\n")) || "The file lists no servers.");
    return hub.close();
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

export const mcp = group({ list, login, logout }, "list");
