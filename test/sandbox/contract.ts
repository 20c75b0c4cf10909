// What every back end must do. `open` gives a `testBackend`.
import { expect } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { workspaceOf } from "../../src/sandbox/sandbox.ts";
import { writeInto } from "../../src/sandbox/scripts.ts";
import { tempDir } from "../support/cleanup.ts";
import { until } from "../support/wait.ts";

const RUNNING = "grep -lsa 'sleep.73[1]' /proc/[0-9]*/cmdline | wc -l";

export function contract(test, open) {
  test("the shell keeps its folder and exports, and reports output and exit codes", async () => {
    const { shell, says } = await open().start();
    expect(await says("pwd")).toBe("/workspace");
    await shell("mkdir -p 'a b' && cd 'a b' && export WHO=\"it's é\"");
    expect(await says('echo "$PWD $WHO!"')).toBe("/workspace/a b it's é!");
    const failed = await shell("echo one\necho two > /dev/stderr\ncat; (exit 3)");
    expect([failed.output.trim(), failed.exitCode, failed.stateLost]).toEqual(["one\ntwo", 3, false]);
    expect((await shell("echo 'unclosed")).exitCode).toBe(2);
    expect(await says("yes | head -1")).toBe("y");
  });

  test("Python keeps its variables, shows the last expression and survives an exception", async () => {
    const { python } = await open().start();
    await python("import math\ndef twice(n):\n    return 2 * n");
    expect((await python("print('é')\ntwice(21)")).output.trim()).toBe("é\n42");
    const failed = await python("1 / 0");
    expect(failed.exitCode).toBe(1);
    expect(failed.output).toContain("ZeroDivisionError");
    expect((await python("math.floor(2.5)")).output.trim()).toBe("2");
  });

  test("aborting kills the command and skips the rest of it", async () => {
    const { shell, says, exists } = await open().start();
    const stop = new AbortController();
    const running = shell("touch began; sleep 731; touch after", stop.signal);
    await until(() => exists("began"));
    stop.abort();
    expect((await running).exitCode).toBeUndefined();
    await until(async () => (await says(RUNNING)) === "0");
    expect(await exists("after")).toBe(false);
  });

  test("interrupted Python keeps its variables", async () => {
    const { python, exists } = await open().start();
    const stop = new AbortController();
    const running = python("kept = 7\nopen('/workspace/began', 'w').close()\nwhile True: pass", stop.signal);
    await until(() => exists("began"));
    stop.abort();
    expect(await running).toMatchObject({ exitCode: undefined, stateLost: false });
    expect((await python("kept")).output.trim()).toBe("7");
  });

  test("a program gets its arguments, input, folder and variables exactly", async () => {
    const { sandbox } = await open().start();
    let output = "";
    const exit = await sandbox.exec(
      ["bash", "-c", 'echo "$1|$X|$PWD|$(cat)"; echo oops >&2; exit 4', "-", "$(a) 'b'"],
      {
        stdin: "from stdin",
        env: { X: "x y" },
        cwd: "/tmp",
        onStdout: (chunk) => void (output += Buffer.from(chunk)),
      },
    );
    expect([output, exit.exitCode, exit.stderr.trim()]).toEqual(["$(a) 'b'|x y|/tmp|from stdin\n", 4, "oops"]);
    expect((await sandbox.exec(["no-such-program"])).exitCode).toBe(127);
  });

  test("a program's output streams, and aborting kills its children", async () => {
    const { sandbox, says } = await open().start();
    const stop = new AbortController();
    const running = sandbox.exec(["bash", "-c", "sleep $((730+1)) & echo up; wait"], {
      signal: stop.signal,
      onStdout: () => stop.abort(),
    });
    await expect(running).rejects.toThrow();
    await until(async () => (await says(RUNNING)) === "0");
  });

  test("files move both ways unchanged, whole or in part", async () => {
    const { sandbox, shell } = await open().start();
    const bytes = Buffer.from(Array.from({ length: 700_000 }, (_, index) => (index * 7) % 256));
    const path = "new/-odd $name's é.bin";
    await writeInto(sandbox, path, bytes);
    await writeInto(sandbox, path, "end", { append: true });
    const whole = await sandbox.readFile(`/workspace/${path}`, 1_000_000);
    expect(Buffer.concat([bytes, Buffer.from("end")]).equals(whole.bytes)).toBe(true);
    const part = await sandbox.readFile(path, 2, 700_000);
    expect([Buffer.from(part.bytes).toString(), part.size]).toEqual(["en", 700_003]);
    await writeInto(sandbox, "empty", "");
    expect((await sandbox.readFile("empty", 10)).size).toBe(0);
    await shell("mkfifo pipe");
    for (const odd of ["absent", "new", "pipe"])
      await expect(sandbox.readFile(odd, 10)).rejects.toThrow("does not exist");
    for (const odd of ["new", "pipe"]) await expect(writeInto(sandbox, odd, "x")).rejects.toThrow("not a regular file");
  });

  test("a replaced file keeps its mode, and a link to it stays a link", async () => {
    const { sandbox, says } = await open().start();
    await says("echo old > run; chmod 750 run; ln -s run link");
    await writeInto(sandbox, "link", "new");
    expect(await says("stat -c %a run; readlink link; cat run")).toBe("750\nrun\nnew");
  });

  test("a volume lasts until it is erased, and is only where it is asked for", async () => {
    const { start, backend } = open();
    const first = await start();
    await first.shell("echo kept > note; echo gone > /tmp/note");
    await first.sandbox.stop();
    await expect(first.shell("true")).rejects.toThrow("the sandbox was stopped");
    const second = await start();
    expect([await second.says("cat note"), await second.exists("/tmp/note")]).toEqual(["kept", false]);
    expect(await (await start({ volumes: [workspaceOf({ id: 2 })] })).exists("note")).toBe(false);
    expect(await (await start({ volumes: [] })).exists("note")).toBe(false);
    await backend.erase("user-1");
    expect(await second.exists("note")).toBe(false);
  });

  test("host files that are shown can be read and run", async () => {
    const folder = tempDir();
    mkdirSync(join(folder, "greet"));
    writeFileSync(join(folder, "greet/run.sh"), "#!/bin/sh\necho hello", { mode: 0o755 });
    const shown = [
      { host: folder, at: "/skills" },
      { host: join(folder, "greet/run.sh"), at: "/opt/tool" },
    ];
    const { says } = await open().start({ shown });
    expect(await says("/skills/greet/run.sh; /opt/tool; echo x 2>/dev/null >/opt/tool")).toStartWith("hello\nhello");
    expect(await Bun.file(join(folder, "greet/run.sh")).text()).toContain("hello");
  });
}
