import type { Command } from "./command.ts";
import type { Wiring } from "./host.ts";

interface Listing {
  summary: string;
  load(): Promise<Command>;
}

/** A command's code is loaded only when it runs. */
export function commandsOf({ messengers }: Pick<Wiring, "messengers">): ReadonlyMap<string, Listing> {
  const bots = messengers.map((messenger): [string, Listing] => [
    messenger.name,
    {
      summary: `Run the ${messenger.title} bot`,
      load: async () => (await import("./commands/start.ts")).botAlone(messenger),
    },
  ]);
  const listings: Record<string, Listing> = {
    start: {
      summary: "Run every channel that is set up, in one process",
      load: async () => (await import("./commands/start.ts")).start(messengers),
    },
    serve: {
      summary: "Serve the web app and the HTTP API",
      load: async () => (await import("./commands/start.ts")).start([]),
    },
    ...Object.fromEntries(bots),
    pair: {
      summary: "Print a one-time link that ties your messenger account to the owner",
      load: async () => (await import("./commands/pair.ts")).pair,
    },
    users: { summary: "List, invite or remove users", load: async () => (await import("./commands/users.ts")).users },
    open: {
      summary: "Print a one-time link that signs you in to the web app",
      load: async () => (await import("./commands/open.ts")).open,
    },
    sessions: {
      summary: "List, create, rename or delete sessions",
      load: async () => (await import("./commands/sessions.ts")).sessions,
    },
    search: {
      summary: "Search the messages of all your sessions",
      load: async () => (await import("./commands/search.ts")).search,
    },
    export: {
      summary: "Write all your data as JSON and Markdown",
      load: async () => (await import("./commands/export.ts")).exportData,
    },
    usage: {
      summary: "Tokens and cost for each session",
      load: async () => (await import("./commands/usage.ts")).usage,
    },
    token: {
      summary: "Create, list or revoke API tokens",
      load: async () => (await import("./commands/token.ts")).token,
    },
    mcp: { summary: "List MCP servers, or sign in to one", load: async () => (await import("./commands/mcp.ts")).mcp },
    skills: {
      summary: "List the skills that load, and those that do not and why",
      load: async () => (await import("./commands/skills.ts")).skills,
    },
    runs: {
      summary: "List runs, or show one as a timeline",
      load: async () => (await import("./commands/runs.ts")).runs,
    },
    report: {
      summary: "Cost, tool latency, sandbox failures and eval pass rates, for all users or --user",
      load: async () => (await import("./commands/report.ts")).report,
    },
    eval: {
      summary: "Run, record, compare and capture evals",
      load: async () => (await import("./commands/eval.ts")).evalCommand,
    },
    bench: {
      summary: "Check a running server under load",
      load: async () => (await import("./commands/bench.ts")).bench,
    },
    backup: {
      summary: "Copy the database to a new file",
      load: async () => (await import("./commands/backup.ts")).backup,
    },
    restore: {
      summary: "Replace the database with a backup",
      load: async () => (await import("./commands/restore.ts")).restore,
    },
    init: {
      summary: "Set up the model, the time zone and a messenger",
      load: async () => (await import("./commands/init.ts")).init(messengers),
    },
    doctor: {
      summary: "Check everything, and say how to fix what is wrong",
      load: async () => (await import("./commands/doctor.ts")).doctor,
    },
    status: {
      summary: "Show what is running and what is stuck",
      load: async () => (await import("./commands/status.ts")).status,
    },
    install: {
      summary: "Install as a systemd service",
      load: async () => (await import("./commands/install.ts")).install,
    },
    uninstall: {
      summary: "Remove that service, keeping its data",
      load: async () => (await import("./commands/install.ts")).uninstall,
    },
    upgrade: {
      summary: "Switch to a new binary, or change nothing if it is broken",
      load: async () => (await import("./commands/upgrade.ts")).upgrade,
    },
    import: {
      summary: "Bring in a database of the Rust Athena",
      load: async () => (await import("./commands/import.ts")).importRust,
    },
  };
  return new Map(Object.entries(listings));
}
