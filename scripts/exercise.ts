// exercise.ts BINARY ORDER_FILE: takes a recording build through what a server does all day, against a fake model.
import { installation } from "../test/support/binary.ts";
import { withCleanup } from "../test/support/cleanup.ts";
import { call } from "../test/support/fake-model.ts";

const [binary, order] = process.argv.slice(2);

await withCleanup(async () => {
  const athena = installation({ binary, env: { BUN_AOT_ORDER_OUT: order, ATHENA_SANDBOX: undefined } });
  const server = await athena.serve();
  const { api } = server;
  await api.get("/health");
  const session = await api.newSession();
  await api.say(session, "What did I say?");
  athena.model.script(call("recall", { query: "say" }));
  const last = (await Array.fromAsync(await api.stream(session, "Look it up."))).at(-1);
  if (last?.event !== "done") throw new Error(`a turn failed: ${JSON.stringify(last)}\n${server.stderr}`);
  // It writes the file as it exits.
  await server.kill("SIGTERM");
});
