// Athena with a fault put in: `bun faulty-build.ts FAULT WORDS...`. Each first wrecks the database, as a bad migration would.
import { runCli } from "../../src/cli/index.ts";
import { WIRING, wire } from "../../src/main.ts";

const [fault, ...words] = process.argv.slice(2);

async function faultyWire(config, role) {
  const app = await wire(config, role);
  if (role === "cli") {
    if (fault === "turns") app.provider.call = () => Promise.reject(new TypeError("undefined is not a function"));
    return app;
  }
  app.store.db.sqlite.run("DELETE FROM sessions; PRAGMA user_version = 999");
  if (fault === "crash") throw new Error("no such column: oops");
  if (fault === "hang") await Bun.sleep(600_000);
  return app;
}

process.exit(await runCli(words, { ...WIRING, wire: faultyWire }));
