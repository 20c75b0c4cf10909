import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { installation } from "../support/binary.ts";
import { call } from "../support/fake-model.ts";
import { freePort } from "../support/ports.ts";
import { NO_BUBBLEWRAP, SANDBOX_ENV } from "../support/sandbox.ts";

test.skipIf(NO_BUBBLEWRAP)(
  "a guest who joins after a restore does not get the workspace of one whom the backup lacks",
  async () => {
    const { run, home, model } = installation({ env: SANDBOX_ENV });
    const shell = async (name, command) => {
      model.script(call("shell", { command }));
      await run(["--user", `http:${name}`], { input: "Go.\n" });
      return model.last.last.content;
    };
    await run(["sessions", "new", "a"]);
    await run(["backup", join(home, "early.db")]);
    expect(await shell("ann", "echo private >diary; ls")).toBe("diary");
    expect((await run(["restore", join(home, "early.db"), "--yes"])).code).toBe(0);
    expect(await shell("bob", "ls")).toBe("(no output)");
  },
);

test("with OpenSandbox, nobody gets an earlier guest's id after a restore, even once the database is lost", async () => {
  const { run, query, home, database } = installation({ env: { OPEN_SANDBOX_URL: `http://127.0.0.1:${freePort()}` } });
  const backup = join(home, "copy.db");
  const ids = [];
  const admit = async (name) => {
    await run(["--user", `http:${name}`, "sessions", "new", "a"]);
    ids.push(query("SELECT user_id FROM identities WHERE external_id = ?", name)[0].user_id);
  };
  await run(["sessions", "new", "kept"]);
  await run(["backup", backup]);
  await admit("first");
  for (const suffix of ["", "-wal", "-shm"]) rmSync(database + suffix, { force: true });
  for (const name of ["second", "third"]) {
    expect(await run(["restore", backup, "--yes"])).toMatchObject({ code: 0 });
    await admit(name);
  }
  expect(new Set(ids).size).toBe(3);
});
