import type { Command } from "./command.ts";
import type { Wiring } from "./host.ts";

interface Listing {
  summary: string;
  load(): Promise<Command>;
}

type Entry = [name: string, Listing];

/** For a command that its file exports under its own name. */
function listed<Name extends string>(name: Name, summary: string, load: () => Promise<Record<Name, Command>>): Entry {
  return [name, { summary, load: async () => (await load())[name] }];
}

/** A command's code is loaded only when it runs. */
export function commandsOf({ messengers }: Pick<Wiring, "messengers">): ReadonlyMap<string, Listing> {
  const bots = messengers.map(
    (messenger): Entry => [
      messenger.name,
      {
        summary: `Run the ${messenger.title} bot`,
        load: async () => (await import("./commands/start.ts")).botAlone(messenger),
      },
    ],
  );
  return new Map<string, Listing>([
    [
      "start",
      {
        summary: "Run every channel that is set up, in one process",
        load: async () => (await import("./commands/start.ts")).start(messengers),
      },
    ],
    [
      "serve",
      {
        summary: "Serve the web app and the HTTP API",
        load: async () => (await import("./commands/start.ts")).start([]),
      },
    ],
    ...bots,
    listed(
      "pair",
      "Print a one-time link that ties your messenger account to the owner",
      () => import("./commands/pair.ts"),
    ),
    listed("users", "List, invite or remove users", () => import("./commands/users.ts")),
    listed("open", "Print a one-time link that signs you in to the web app", () => import("./commands/open.ts")),
    listed("sessions", "List, create, rename or delete sessions", () => import("./commands/sessions.ts")),
    listed("search", "Search the messages of all your sessions", () => import("./commands/search.ts")),
    [
      "export",
      {
        summary: "Write all your data as JSON and Markdown",
        load: async () => (await import("./commands/export.ts")).exportData,
      },
    ],
    listed("usage", "Tokens and cost for each session", () => import("./commands/usage.ts")),
    listed("token", "Create, list or revoke API tokens", () => import("./commands/token.ts")),
    listed("secret", "Set, list or remove the credentials that commands may use", () => import("./commands/secret.ts")),
    listed("mcp", "List, add or remove MCP servers, or sign in to one", () => import("./commands/mcp.ts")),
    listed("skills", "List the skills that load, and those that do not and why", () => import("./commands/skills.ts")),
    listed("runs", "List runs, or show one as a timeline", () => import("./commands/runs.ts")),
    listed(
      "report",
      "Cost, tool latency, sandbox failures and eval pass rates, for all users or --user",
      () => import("./commands/report.ts"),
    ),
    [
      "eval",
      {
        summary: "Run, record, compare and capture evals",
        load: async () => (await import("./commands/eval.ts")).evalCommand,
      },
    ],
    listed("bench", "Check a running server under load", () => import("./commands/bench.ts")),
    listed(
      "backup",
      "Copy the database to a new file, or with --all the workspaces too",
      () => import("./commands/backup.ts"),
    ),
    listed("restore", "Put a backup or an archive in place", () => import("./commands/restore.ts")),
    [
      "init",
      {
        summary: "Set up the model, the time zone and a messenger",
        load: async () => (await import("./commands/init.ts")).init(messengers),
      },
    ],
    listed("doctor", "Check everything, and say how to fix what is wrong", () => import("./commands/doctor.ts")),
    listed("status", "Show what is running and what is stuck", () => import("./commands/status.ts")),
    listed("install", "Install as a systemd service", () => import("./commands/install.ts")),
    listed("uninstall", "Remove that service, keeping its data", () => import("./commands/install.ts")),
    listed(
      "upgrade",
      "Switch to a new binary, or change nothing if it is broken",
      () => import("./commands/upgrade.ts"),
    ),
    [
      "import",
      {
        summary: "Bring in a database of the Rust Athena",
        load: async () => (await import("./commands/import.ts")).importRust,
      },
    ],
  ]);
}
