import { runCli } from "./cli/index.ts";

// The wiring is loaded only by commands that need a whole Athena, which keeps the others quick.
process.exit(await runCli(process.argv.slice(2), async (...args) => (await import("./wiring.ts")).wire(...args)));
