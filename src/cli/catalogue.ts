import type { Command } from "./command.ts";
import type { Host, Wiring } from "./host.ts";

interface Listing {
  summary: string;
  load(host: Host): Promise<Command>;
}

/** A command's code is loaded only when it runs. */
const COMMANDS: ReadonlyMap<string, Listing> = new Map(
  Object.entries<Listing>({
    start: {
      summary: "Run every channel that is set up, in one process",
      load: async (host) => (await import("./commands/start.ts")).start(host, host.messengers),
    },
    serve: {
      summary: "Serve the web app and the HTTP API",
      load: async (host) => (await import("./commands/start.ts")).start(host, []),
    },
    pair: {
      summary: "Print a one-time link that ties your messenger account to the owner",
      load: async (host) => (await import("./commands/pair.ts")).pair(host),
    },
    users: {
      summary: "List, invite or remove users",
      load: async (host) => (await import("./commands/users.ts")).users(host),
    },
    open: {
      summary: "Print a one-time link that signs you in to the web app",
      load: async (host) => (await import("./commands/open.ts")).open(host),
    },
    sessions: {
      summary: "List, create, rename or delete sessions",
      load: async (host) => (await import("./commands/sessions.ts")).sessions(host),
    },
    search: {
      summary: "Search the messages of all your sessions",
      load: async (host) => (await import("./commands/search.ts")).search(host),
    },
    export: {
      summary: "Write all your data as JSON and Markdown",
      load: async (host) => (await import("./commands/export.ts")).exportData(host),
    },
    usage: {
      summary: "Tokens and cost for each session",
      load: async (host) => (await import("./commands/usage.ts")).usage(host),
    },
    token: {
      summary: "Create, list or revoke API tokens",
      load: async (host) => (await import("./commands/token.ts")).token(host),
    },
    mcp: {
      summary: "List MCP servers, or sign in to one",
      load: async (host) => (await import("./commands/mcp.ts")).mcp(host),
    },
    skills: {
      summary: "List the skills that load, and those that do not and why",
      load: async (host) => (await import("./commands/skills.ts")).skills(host),
    },
    runs: {
      summary: "List runs, or show one as a timeline",
      load: async (host) => (await import("./commands/runs.ts")).runs(host),
    },
    report: {
      summary: "Cost, tool latency, sandbox failures and eval pass rates, for all users or --user",
      load: async (host) => (await import("./commands/report.ts")).report(host),
    },
    eval: {
      summary: "Run, record, compare and capture evals",
      load: async (host) => (await import("./commands/eval.ts")).evalCommand(host),
    },
    bench: {
      summary: "Check a running server under load",
      load: async (host) => (await import("./commands/bench.ts")).bench(host),
    },
    backup: {
      summary: "Copy the database to a new file",
      load: async (host) => (await import("./commands/backup.ts")).backup(host),
    },
    restore: {
      summary: "Replace the database with a backup",
      load: async (host) => (await import("./commands/restore.ts")).restore(host),
    },
    init: {
      summary: "Set up the model, the time zone and a messenger",
      load: async (host) => (await import("./commands/init.ts")).init(host),
    },
    doctor: {
      summary: "Check everything, and say how to fix what is wrong",
      load: async (host) => (await import("./commands/doctor.ts")).doctor(host),
    },
    status: {
      summary: "Show what is running and what is stuck",
      load: async (host) => (await import("./commands/status.ts")).status(host),
    },
    install: {
      summary: "Install as a systemd service",
      load: async (host) => (await import("./commands/install.ts")).install(host),
    },
    uninstall: {
      summary: "Remove that service, keeping its data",
      load: async (host) => (await import("./commands/install.ts")).uninstall(host),
    },
    upgrade: {
      summary: "Switch to a new binary, or change nothing if it is broken",
      load: async (host) => (await import("./commands/upgrade.ts")).upgrade(host),
    },
    import: {
      summary: "Bring in a database of the Rust Athena",
      load: async (host) => (await import("./commands/import.ts")).importRust(host),
    },
  }),
);

/** The commands above, and after `start` and `serve` one for each messenger. */
export function commandsOf({ messengers }: Pick<Wiring, "messengers">): ReadonlyMap<string, Listing> {
  const bots = messengers.map((messenger): [string, Listing] => [
    messenger.name,
    {
      summary: `Run the ${messenger.title} bot`,
      load: async (host) => (await import("./commands/start.ts")).botAlone(host, messenger),
    },
  ]);
  return new Map([...COMMANDS].toSpliced(2, 0, ...bots));
}
