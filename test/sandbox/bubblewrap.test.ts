import { test as anyTest, describe, expect } from "bun:test";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { isolation } from "../../src/sandbox/bubblewrap/layout.ts";
import { MarkerScanner } from "../../src/sandbox/bubblewrap/output.ts";
import { writeInto } from "../../src/sandbox/scripts.ts";
import { defer, tempDir } from "../support/cleanup.ts";
import { localSite, NO_BUBBLEWRAP, testBackend } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";
import { contract } from "./contract.ts";

const test = anyTest.skipIf(NO_BUBBLEWRAP);

describe("the contract", () => contract(test, testBackend));

describe("the shell", () => {
  test("keeps functions and background jobs through an interruption, and shows no prompt", async () => {
    const { shell, says, exists } = await testBackend().start();
    await shell("greet() { echo hi; }; PS1='(venv) '; set -e; sleep 100 & job=$!");
    const stop = new AbortController();
    const running = shell("touch began; while :; do :; done", stop.signal);
    await until(() => exists("began"));
    stop.abort();
    expect((await running).stateLost).toBe(false);
    expect(await says("false; greet; kill -0 $job && printf 'a\\n\\nb'")).toBe("hi\na\n\nb");
  });

  test("skips the rest of a command whose program catches the interrupt", async () => {
    const { shell, says, exists } = await testBackend().start();
    const stop = new AbortController();
    const running = shell(`bash -c 'trap "exit 0" INT; touch began; sleep 100'; touch after`, stop.signal);
    await until(() => exists("began"));
    stop.abort();
    expect((await running).stateLost).toBe(false);
    expect(await says("ls")).toBe("began");
  });

  test("is replaced when it exits or will not be interrupted", async () => {
    const { shell, says, exists } = await testBackend().start();
    expect(await shell("cd /tmp; sleep 100 & exit 5")).toMatchObject({ exitCode: 5, stateLost: true });
    expect(await says("pwd")).toBe("/workspace");
    const stop = new AbortController();
    const running = shell("trap '' INT; touch began; sleep 100; touch after", stop.signal);
    await until(() => exists("began"));
    stop.abort();
    expect(await running).toMatchObject({ exitCode: undefined, stateLost: true });
    expect(await says("ls")).toBe("began");
  });

  anyTest("its end marker is found however the output is cut", () => {
    const cuts = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
    return fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom("%", "e", "n", "é", "\n") }), cuts, (text, sizes) => {
        const scanner = new MarkerScanner("%end");
        const stream = Buffer.from(`${text}%end042`);
        const found = [];
        for (let at = 0; at < stream.length; )
          found.push(scanner.push(stream.subarray(at, (at += sizes[found.length % sizes.length]))));
        expect([Buffer.concat(found.map(({ output }) => output)).toString(), found.at(-1).exitCode]).toEqual([
          text,
          42,
        ]);
      }),
      { seed: 6 },
    );
  });
});

describe("isolation", () => {
  test("no host file outside the system folders, and none of Athena's environment, is inside", async () => {
    const { start, home } = testBackend();
    writeFileSync(join(home, ".env"), "KEY=1");
    const { says, exists } = await start();
    expect(await exists(join(home, ".env"))).toBe(false);
    expect(await exists(import.meta.path)).toBe(false);
    const top = (await says("ls /")).split("\n").filter((name) => !/^(s?bin|lib(64)?)$/.test(name));
    expect(top).toEqual(["dev", "etc", "proc", "run", "tmp", "usr", "workspace"]);
    expect(await says("cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline")).not.toContain(process.env.PATH);
    expect(
      await says("for at in / /usr /etc /dev /run/athena /proc/sys/kernel/hostname; do test -w $at && echo $at; done"),
    ).toBe("");
    expect(await says("grep CapEff /proc/self/status")).toEndWith("0000000000000000");
  });

  anyTest("Athena's own files are masked if they are in a system folder", () => {
    const options = isolation({ home: "/usr/share", database: "/usr/bin/env" }).join(" ");
    expect(options).toMatch(/--ro-bind \/usr \/usr .*--ro-bind \/dev\/null \/usr\/bin\/env .*--tmpfs \/usr\/share/);
  });

  test("a link to a host file leads nowhere", async () => {
    const target = join(tempDir(), "host-file");
    writeFileSync(target, "the host's");
    const { sandbox, shell } = await testBackend().start();
    await shell(`ln -s ${target} link`);
    await expect(sandbox.readFile("link", 100)).rejects.toThrow("does not exist");
    await expect(writeInto(sandbox, "link", "overwritten")).rejects.toThrow("cannot write");
    expect(await Bun.file(target).text()).toBe("the host's");
  });

  test("stopping leaves no process or socket behind", async () => {
    const { start, home } = testBackend();
    const { sandbox, shell } = await start();
    const mark = `1000.${process.pid}`;
    const isRunning = () => Bun.spawnSync(["bash", "-c", `grep -qsa 'slee[p].${mark}' /proc/[0-9]*/cmdline`]).success;
    await shell(`setsid sleep ${mark} &`);
    await until(isRunning);
    await sandbox.stop();
    await until(() => !isRunning());
    expect(readdirSync(join(home, "run/boxes"))).toEqual([]);
  });
});

describe("the network", () => {
  test("an allowed host is reached through the proxy, plainly and by tunnel, and the guard hears of it", async () => {
    const site = localSite();
    let connections = 0;
    const { says } = await testBackend().start({ network: { allows: () => true, onConnect: () => connections++ } });
    expect(await says(`curl -s ${site.url}`)).toBe("hello from outside");
    expect(await says(`curl -s --proxytunnel ${site.url}`)).toBe("hello from outside");
    expect(connections).toBe(2);
  });

  test("the host's loopback is refused directly, through the proxy, by name and after a redirect", async () => {
    const hidden = localSite();
    const site = localSite(() => Response.redirect(`http://127.0.0.1:${hidden.port}/`));
    const { says, shell } = await testBackend({
      ATHENA_SANDBOX_INTERNET: "on",
      ATHENA_SANDBOX_ALLOWED_HOSTS: `site.test:${site.port}=127.0.0.1`,
    }).start();
    expect((await shell(`curl -s http://127.0.0.1:${hidden.port}`)).exitCode).toBe(7);
    for (const url of [`http://127.0.0.1:${hidden.port}`, `http://localhost:${hidden.port}`, site.url])
      expect(await says(`curl -sL --noproxy '' ${url}`)).toContain("is a private address");
    expect(await says(`curl -sS --noproxy '' --proxytunnel http://127.0.0.1:${hidden.port}`)).toContain("403");
    expect([site.seen, hidden.seen]).toEqual([["/"], []]);
  });

  test("a closed guard refuses new connections, and open ones can be cut", async () => {
    const site = localSite(() => new Promise(() => {}));
    let open = true;
    const { sandbox, says, exists } = await testBackend().start({ network: { allows: () => open, onConnect() {} } });
    await says(`(curl -s --proxytunnel ${site.url}/held; touch cut) &`);
    await until(() => site.seen.length > 0);
    open = false;
    sandbox.disconnect();
    await until(() => exists("cut"));
    expect(await says(`curl -s ${site.url}/late`)).toContain("the network is closed");
    expect(site.seen).toEqual(["/held"]);
  });

  test("a host socket is offered on a loopback port", async () => {
    const socket = join(tempDir(), "api.sock");
    const server = Bun.serve({ unix: socket, fetch: () => new Response("forwarded") });
    defer(() => void server.stop(true));
    const { says } = await testBackend().start({ forwards: [{ socket, port: 4000 }] });
    expect(await says("curl -s http://127.0.0.1:4000")).toBe("forwarded");
  });
});

describe("the watchdog", () => {
  test("stops a sandbox whose processes together use too much memory", async () => {
    const { shell } = await testBackend({ ATHENA_SANDBOX_MEMORY_MB: "64" }).start();
    const hog = `python3 -c 'import time; held = b"x" * 40_000_000; time.sleep(100)'`;
    await expect(shell(`${hog} & ${hog}`)).rejects.toThrow("more than 64 MB of memory");
  });

  test("caps threads and processes", async () => {
    const { python } = await testBackend().start();
    const code = `import threading, time\nthreading.stack_size(65536)
for _ in range(600): threading.Thread(target=time.sleep, args=(100,)).start()\ntime.sleep(100)`;
    const ending = await python(code).then(({ output }) => output, String);
    expect(ending).toMatch(/more than 512 processes|can't start new thread/);
  });

  test("stops a sandbox that overfills its workspace, and lets the next one make room", async () => {
    const { start, home } = testBackend({ ATHENA_WORKSPACE_MB: "2" });
    const fill =
      "echo precious > notes; mkdir d; for n in 1 2 3; do head -c 1500000 /dev/zero > d/$n; done; chmod 000 d; sleep 100";
    await expect((await start()).shell(fill)).rejects.toThrow("grew past 2 MB");
    const cramped = await start();
    expect((await cramped.shell("head -c 1000000 /dev/zero > more")).exitCode).not.toBe(0);
    await expect(writeInto(cramped.sandbox, "notes", "x".repeat(100_000))).rejects.toThrow("there is no room");
    expect(await cramped.says("cat notes; ls -A")).toBe("precious\nd\nmore\nnotes");
    await cramped.shell("chmod 700 d; rm -r d").catch(() => {});
    await until(() => cramped.sandbox.ended);
    expect((await (await start()).shell("head -c 1000000 /dev/zero > more")).exitCode).toBe(0);
    expect(existsSync(join(home, "workspaces/user-1/more"))).toBe(true);
  });

  test("a workspace over its cap stops growing, even in small files, and can still be read", async () => {
    const { start } = testBackend({ ATHENA_WORKSPACE_MB: "2" });
    const fill = "for n in 1 2; do head -c 1500000 /dev/zero > $n; done; sleep 100";
    await expect((await start()).shell(fill)).rejects.toThrow("grew past 2 MB");
    const { says, shell, python, sandbox } = await start();
    const before = await says("du -sb .");
    expect(await says("head -c 50M /dev/zero | split -b 60k")).toContain("File too large");
    expect(await says("du -sb .")).toBe(before);
    expect(await sandbox.readFile("1", 3)).toEqual({ bytes: Buffer.alloc(3), size: 1_500_000 });
    expect((await python("print(6 * 7)")).output).toBe("42\n");
    await expect(shell("seq 5000 | xargs mkdir -p; seq -f %0200g 30000 | xargs touch; sleep 100")).rejects.toThrow(
      "grew past 2 MB",
    );
  });
});
