import { test as anyTest, describe, expect } from "bun:test";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { configFrom } from "../../src/config.ts";
import { replaceExactly } from "../../src/features/computer/edit.ts";
import { computerFeature } from "../../src/features/computer/index.ts";
import { chooseBackend } from "../../src/sandbox/backend.ts";
import { startApp } from "../support/app.ts";
import { tempDir } from "../support/cleanup.ts";
import { call, MODEL_KEY } from "../support/fake-model.ts";
import { noisePng } from "../support/pictures.ts";
import { NO_BUBBLEWRAP, SANDBOX_ENV } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";

const test = anyTest.skipIf(NO_BUBBLEWRAP);
const start = (env = {}, options = {}) => startApp({ env: { ...SANDBOX_ENV, ...env }, ...options });
const says = async (who, command) => (await who.use("shell", { command })).content;
const inWorkspace = ({ home }, name) => join(home, "workspaces/user-1", name);
const boxes = ({ home }) => readdirSync(join(home, "run/boxes"));

describe("commands", () => {
  test("a session keeps its shell and its Python; its user's sessions share files, and other users nothing", async () => {
    const athena = await start();
    await says(athena, "echo mine > note; cd /tmp; export A=1");
    expect(await says(athena, "echo $PWD $A; false")).toBe("/tmp 1\n[Exit code 1.]");
    await athena.use("run_code", { language: "python", code: "n = 6" });
    expect((await athena.use("run_code", { code: "n * 7" })).content).toBe("42");
    expect(await says(athena.as(athena.user, "other"), "echo $PWD $A; cat note")).toBe("/workspace\nmine");
    expect(await says(athena.guest(), "ls -A /workspace")).toBe("(no output)");
    expect(await says(athena, "env; cat /proc/*/environ")).not.toMatch(new RegExp(`${MODEL_KEY}|\\[secret\\]`));
  });

  test("Python starts whatever the workspace's files are named, and can import them", async () => {
    const athena = await start();
    await says(athena, "echo 'n = 42' | tee token.py json.py mine.py");
    expect((await athena.use("run_code", { code: "import mine; mine.n" })).content).toBe("42");
  });

  test("long output keeps its head and tail, and names a file with all of it", async () => {
    const athena = await start();
    const output = await says(athena, "seq 1000000");
    expect(output).toMatch(/^1\n2\n.*All 6888896 bytes are in.*\n1000000$/s);
    expect(Buffer.byteLength(output)).toBeLessThan(16 * 1024);
    expect(await says(athena, `seq 1000000 | cmp - ${/\/tmp\/output\/\S+/.exec(output)[0]} && echo same`)).toBe("same");
    expect(await says(athena, "yes 😀 | tr -d '\\n' | head -c 40001 | tail -c +5 | head -c 39996")).not.toContain(
      "\uFFFD",
    );
  });

  test("a command that runs out of time is stopped, and what it printed is kept", async () => {
    const athena = await start();
    const { content } = await athena.use("shell", { command: "echo begun; sleep 100", timeout_secs: 1 });
    expect(content).toBe("begun\n[It ran out of time and was stopped.]");
  });

  test("stop kills the running command, in whichever process holds the sandbox", async () => {
    const athena = await start();
    await says(athena, "KEPT=yes");
    const other = await start({}, { home: athena.home, model: athena.model, role: "telegram" });
    athena.model.script(call("shell", { command: "touch began; sleep 100; touch after" }));
    other.send("Wait.");
    await until(() => existsSync(inWorkspace(athena, "began")));
    other.turns.stop(other.session.id);
    expect(await says(other, "echo $KEPT; ls; grep -lx sleep /proc/*/comm; true")).toBe("yes\nbegan");
    expect(boxes(athena)).toHaveLength(1);
  });

  test("skills are at /skills, read-only", async () => {
    const skills = tempDir();
    mkdirSync(join(skills, "greet"));
    writeFileSync(join(skills, "greet/SKILL.md"), "---\nname: greet\ndescription: Greets.\n---\nRun hello.sh.");
    writeFileSync(join(skills, "greet/hello.sh"), "echo hello");
    const athena = await start({ ATHENA_SKILLS_DIR: skills });
    expect(await says(athena, "bash /skills/greet/hello.sh; touch /skills/x")).toMatch(/^hello\n.*Read-only/);
  });
});

describe("lost state", () => {
  test("the model is told of a restart before it writes its next command, and once", async () => {
    const first = await start();
    await says(first, "echo kept > note; cd /tmp");
    await first.close();
    const second = await start({}, { home: first.home });
    expect(await says(second, "cat note")).toBe("kept");
    expect(second.model.requests[0].last.content).toContain("shell, Python and browser state and /tmp are gone");
    expect(second.model.last.text.match(/are gone/g)).toHaveLength(1);
  });

  test("and of a shell that exits, and of the watchdog", async () => {
    const athena = await start({ ATHENA_SANDBOX_MEMORY_MB: "64" });
    expect(await says(athena, "exit 2")).toContain("The shell ended");
    const { content } = await athena.use("run_code", {
      code: "import time; held = b'x' * 99_000_000; time.sleep(100)",
    });
    expect(content).toContain("more than 64 MB of memory");
    expect(await says(athena, "echo again")).toBe("again");
  });

  test("an idle sandbox is stopped", async () => {
    const athena = await start();
    athena.config.ATHENA_SANDBOX_TIMEOUT_SECS = 0.01;
    await says(athena, "true");
    await until(() => boxes(athena).length === 0);
    await athena.say("Hello.");
    expect(athena.model.last.text).toContain("because it was idle");
  });

  test("a user has four sandboxes at most, and a deleted session or an ended task has none", async () => {
    const athena = await start();
    const chats = ["a", "b", "c", "d", "e"].map((name) => athena.as(athena.user, name));
    for (const chat of chats) await says(chat, "true");
    await until(() => boxes(athena).length === 4);
    for (const { session } of chats) athena.deletion.session(athena.user, session.id);
    athena.model.script(call("shell", { command: "touch by-task" }));
    athena.tasks.start({ parent: athena.session, kind: "task", title: "Work", work: { prompt: "Work." } });
    await until(() => existsSync(inWorkspace(athena, "by-task")) && boxes(athena).length === 0);
  });
});

describe("files", () => {
  test("are written, edited and read, in pages", async () => {
    const athena = await start();
    await athena.use("write_file", { path: "notes/a.txt", content: "one\ntwo $& é\n" });
    expect(
      (await athena.use("edit_file", { path: "~/notes/a.txt", old_text: "one", new_text: "$& 1" })).status,
    ).toBeUndefined();
    expect((await athena.use("read_file", { path: "/workspace/notes/a.txt" })).content).toBe("$& 1\ntwo $& é\n");
    await says(athena, "seq 20000 > long; head -c 9 /dev/zero > binary; truncate -s 30M huge");
    expect((await athena.use("read_file", { path: "long" })).content).toMatch(/^1\n.*\n\[Page 1 of 2\]$/s);
    expect((await athena.use("read_file", { path: "long", page: 2 })).content).toContain("\n20000\n");
    const refusals = { binary: "is not text", huge: "limit of 20 MB", absent: "does not exist" };
    for (const [path, why] of Object.entries(refusals))
      expect((await athena.use("read_file", { path })).content).toContain(why);
  });

  anyTest("an edit never mixes two encodings in a file", () => {
    const edit = (file, old_text, new_text) => () => replaceExactly(file, { old_text, new_text });
    const fromExcel = Buffer.from("José;Paris", "latin1");
    expect(edit(fromExcel, "Paris", "Zürich")).toThrow("not UTF-8");
    expect(edit(fromExcel, "José", "Joe")).toThrow("not UTF-8");
    expect(edit(Buffer.from("\ufeffn=1", "utf16le"), "1", "20")).toThrow("not UTF-8");
    expect(edit(Buffer.from("José;Paris"), "Paris", "Zürich")().bytes.toString()).toBe("José;Zürich");
  });

  anyTest("an edit must be unambiguous, and changes nothing else", () => {
    const edit = (file, args) =>
      Buffer.from(replaceExactly(Buffer.from(file, "latin1"), args).bytes).toString("latin1");
    expect(() => edit("aaa", { old_text: "aa", new_text: "b" })).toThrow("more than once");
    expect(() => edit("a", { old_text: "b", new_text: "c" })).toThrow("not in the file");
    expect(edit("a a", { old_text: "a", new_text: "b", replace_all: true })).toBe("b b");
    expect(edit("caf\xe9\r\na\r\nb\r\n", { old_text: "a\nb", new_text: "1\n2\n3" })).toBe("caf\xe9\r\n1\r\n2\r\n3\r\n");
  });

  test("an attachment lands in the inbox under a safe name; images are shown, and files are sent whole", async () => {
    const athena = await start({}, { compaction: false });
    const bytes = await noisePng(1300, 1300);
    await athena.say("Look.", { attachments: [{ name: "../$(x) é.png", mime: "image/png", bytes }] });
    const path = /\/workspace\/inbox\/.*png/.exec(athena.model.last.last.content)[0];
    expect(path).toMatch(/inbox\/\w{6}-\.\.__\(x\) é\.png$/);
    await athena.use("view_image", { path });
    expect(athena.model.last.last.content[1].image_url.url).toStartWith("data:image/");
    const { outputs } = await athena.use("send_photo", { path, caption: "Noise" });
    expect(outputs).toMatchObject([{ kind: "file", photo: true, caption: "Noise", file: { mime: "image/png" } }]);
    expect(Buffer.from(bytes).equals(athena.store.blobs.read(outputs[0].file.id).bytes)).toBe(true);
    await says(athena, "echo a,b > t.csv; touch empty; truncate -s 51M huge");
    expect((await athena.use("send_file", { path: "t.csv" })).outputs).toMatchObject([
      { photo: false, file: { name: "t.csv", mime: "text/csv" } },
    ]);
    expect((await athena.use("send_photo", { path: "t.csv" })).content).toContain("not a PNG");
    expect((await athena.use("send_file", { path: "empty" })).content).toContain("is empty");
    expect((await athena.use("send_file", { path: "huge" })).content).toContain("limit of 50 MB");
  });
});

anyTest("without bubblewrap the tools are absent, and one line says how to get them", async () => {
  const backend = chooseBackend(configFrom({}), String, (program) => (program === "bwrap" ? null : program));
  const feature = computerFeature({}, backend);
  expect(feature.tools).toEqual([]);
  expect(feature.prompt()).toMatch(/^[^\n]*sudo apt install bubblewrap\.[^\n]*$/);
  expect((await (await startApp()).use("shell", { command: "true" })).content).toContain("no tool named shell");
});

test("a bubblewrap that cannot start counts as none, and one that can is tried only once", async () => {
  const [folder, config] = [tempDir(), configFrom({ ATHENA_HOME: tempDir() })];
  const choose = (status) => {
    writeFileSync(join(folder, "bwrap"), `#!/bin/sh\necho >>${folder}/tries; exit ${status}`, { mode: 0o755 });
    return chooseBackend(config, String, (program) => join(folder, program));
  };
  const feature = computerFeature({}, choose(1));
  expect([feature.tools, feature.prompt()]).toEqual([[], expect.stringContaining("athena doctor")]);
  expect([choose(0).name, choose(0).name, Bun.file(join(folder, "tries")).size]).toEqual([
    "bubblewrap",
    "bubblewrap",
    2,
  ]);
  const failing = { volumes: [], shown: [{ host: join(folder, "missing"), at: "/missing" }], network: {} };
  await expect(choose(1).start(failing)).rejects.toThrow("did not start");
  expect(choose(1).name).toBe("off");
  expect((await (await start({ ATHENA_SANDBOX: "auto" })).use("shell", { command: "echo on" })).content).toBe("on");
});

test("the doctor's check starts a real sandbox", async () => {
  const { features } = await start();
  expect(await features.find(({ name }) => name === "computer").check()).toMatchObject([
    { name: "sandbox", status: "ok" },
  ]);
});
