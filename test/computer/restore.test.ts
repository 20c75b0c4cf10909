import { expect, test } from "bun:test";
import { join } from "node:path";
import { installation } from "../support/binary.ts";
import { call } from "../support/fake-model.ts";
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
