import { describe, expect, test } from "bun:test";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { manualClock, startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { fakeMessages } from "../support/fake-messages.ts";
import { call } from "../support/fake-model.ts";
import { NO_BUBBLEWRAP, SANDBOX_ENV } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";
import { STAND_IN, startCoding } from "./support.ts";

const RECALL = 'result "earlier: [$earlier]"';
const FLAGS = 'result "$*"';
const HANG = "touch begun; sleep 600";

function uuidOf(text) {
  const hex = createHash("sha256").update(text).digest("hex");
  return [0, 8, 12, 16, 20].map((from, index, cuts) => hex.slice(from, cuts[index + 1] ?? 32)).join("-");
}

test("without a program or a sandbox there is no tool and no command", async () => {
  for (const [env, status] of [
    [{}, "off"],
    [{ ATHENA_CLAUDE_PATH: STAND_IN }, "failed"],
  ]) {
    const app = await startApp({ env });
    expect((await app.use("claude_code", { job: "a", prompt: "b" })).content).toContain("no tool named claude_code");
    expect(app.model.last.text).not.toContain("claude-code");
    expect((await app.slash("/jobs")).text).toContain("no command /jobs");
    expect(await app.features.find(({ name }) => name === "claude-code").check()).toMatchObject([{ status }]);
  }
});

describe.skipIf(NO_BUBBLEWRAP)("a job", () => {
  test("is refused at once for bad arguments", async () => {
    const app = await startCoding();
    const refusals = [
      [{ prompt: undefined }, "prompt is required"],
      [{ prompt: " \n" }, "prompt: must not be blank"],
      [{ resume: true }, "resume is not a known field"],
      [{ effort: "huge" }, "effort"],
      [{ output_schema: { type: "array" } }, 'must be "object"'],
      [{ output_schema: { type: "object", properties: { a: { type: "word" } } } }, "not a valid JSON Schema"],
    ];
    for (const [extra, why] of refusals) expect((await app.start("x", extra)).content).toContain(why);
    expect((await app.use("claude_code_launch", { job: "a", prompt: "b" })).content).toContain("no tool named");
    expect(app.store.sessions.children(app.session.id)).toEqual([]);
  });

  test("that is bare needs a key, and the refusal lists what is set", async () => {
    const app = await startCoding({ env: { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: "made-up-token" } });
    expect((await app.start("x")).content).toMatch(/needs ANTHROPIC_API_KEY or .* set: CLAUDE_CODE_OAUTH_TOKEN\./);
    expect(await app.code(FLAGS, { bare: false })).not.toContain("--bare");
  });

  test("has an id made of its chat, generation and name, and resumes once there is a transcript", async () => {
    const app = await startCoding();
    const session = async (extra) => (await app.code(FLAGS, extra)).match(/--(session-id|resume|no-session)\S*/g);
    const id = uuidOf(`${app.session.id}|0|site`);
    await app.code('echo {} >"$transcript"; exit 1');
    expect(await session()).toEqual([`--session-id=${id}`]);
    expect(await session({ job: " Site" })).toEqual([`--resume=${id}`]);
    expect(await session({ fresh: true })).toEqual(["--no-session-persistence"]);
    expect((await app.slash("/jobs")).text).toBe("site: 3 prompts, an estimated $0.00, /workspace");
    expect((await app.slash("/jobs reset site")).text).toContain("site is reset");
    expect(app.store.db.all("SELECT 1 FROM blobs")).toEqual([]);
    expect(await session()).toEqual([`--session-id=${uuidOf(`${app.session.id}|1|site`)}`]);
    expect((await app.slash("/jobs reset other")).text).toContain('no job "other"');
  });

  test("keeps its conversation, a failed launch's too, from other jobs, chats and fresh launches", async () => {
    const app = await startCoding();
    await app.code("exit 1 # plum");
    const look = 'result "found: [$(grep -rl "pl[u]m" /claude /workspace /tmp)]"';
    expect(await app.code(look, { job: "other" })).toContain("found: []");
    expect(await app.code(look, {}, app.as(app.user, "work"))).toContain("found: []");
    expect(await app.code(`${look} # pear`, { fresh: true })).toContain("found: []");
    expect(await app.code(RECALL)).toContain("earlier: [exit 1 # plum]");
    expect(app.leftInVolumes()).toEqual([]);
  });

  test("keeps a long conversation whole, and only its newest capture", async () => {
    const app = await startCoding();
    await app.code('head -c 2500000 /dev/urandom >"$transcript.more"');
    expect(await app.code('result "$(wc -c <"$transcript.more") bytes"')).toContain("2500000 bytes");
    expect(app.store.db.all("SELECT length(bytes) > 2500000 AS whole FROM blobs")).toEqual([{ whole: 1 }]);
    await app.slash("/jobs reset site");
    expect(app.store.db.all("SELECT id FROM blobs")).toEqual([]);
  });

  test("remembers its folder, and says when one does not exist", async () => {
    const app = await startCoding();
    expect(await app.code("mkdir 'my site'", { workdir: "my site" })).toContain("no folder /workspace/my site");
    await app.code("mkdir 'my site'");
    await app.code("true", { workdir: "my site" });
    expect(await app.code('result "in $PWD"')).toContain("in /workspace/my site");
  });

  test("does not run on a conversation that fails its hash, nor lose it to a launch that deletes it", async () => {
    const app = await startCoding();
    await app.code("true # plum");
    expect(await app.code('rm "$transcript"; result gone')).toContain("not saved: it left no transcript");
    expect(await app.code(RECALL)).toContain("plum");
    for (const bytes of [Bun.zstdCompressSync("another archive"), Buffer.from("junk")]) {
      app.store.db.run("UPDATE blobs SET bytes = ?", bytes);
      expect(await app.code("touch ran")).toMatch(/could not start: .* does not match its hash.*\/jobs reset site/);
    }
    expect(existsSync(app.inWorkspace("ran"))).toBe(false);
  });

  test("is not resumed by another version until the user says so", async () => {
    const program = join(tempDir(), "claude");
    const install = (version) =>
      writeFileSync(program, readFileSync(STAND_IN, "utf8").replace("1.0.0", version), { mode: 0o755 });
    install("1.0.0");
    const app = await startCoding({ program });
    await app.code("true # plum");
    install("1.1.0");
    expect(await app.code(RECALL)).toContain("version 1.0.0 saved this conversation, and 1.1.0 is installed");
    await app.slash("/jobs upgrade site");
    expect(await app.code(RECALL)).toContain("earlier: [true # plum]");
  });

  test("runs one launch at a time, and every way to stop it saves the conversation", async () => {
    const app = await startCoding();
    const ways = [
      () => app.slash("/stop"),
      async () => app.slash((await app.slash("/jobs")).buttons[0].command),
      (id) => app.use("task_stop", { id }),
    ];
    for (const [index, stop] of ways.entries()) {
      const { json } = await app.start(`touch begun${index}; sleep 600`);
      await app.reached(`begun${index}`);
      expect((await app.start("true")).content).toContain(
        `still running. Wait for its result, or stop task ${json.id}`,
      );
      await stop(json.id);
    }
    expect(await app.code(RECALL)).toMatch(/begun0[^]*begun1[^]*begun2/);
    expect(app.posts().slice(0, -1)).toEqual(ways.map(() => expect.stringContaining("site was stopped")));
  });

  test("is one of three at most", async () => {
    const app = await startCoding();
    for (const job of ["a", "b", "c"]) await app.start(HANG, { job });
    expect((await app.start(HANG, { fresh: true })).content).toContain("3 jobs are already running");
  });

  test("that is reset or deleted while it runs leaves nothing", async () => {
    const app = await startCoding();
    const ways = [() => app.slash("/jobs reset site"), () => app.deletion.session(app.user, app.session.id)];
    for (const [index, end] of ways.entries()) {
      await app.start(`touch begun${index}; sleep 600`);
      await app.reached(`begun${index}`);
      await end();
      await app.settled();
      expect([...app.store.db.all("SELECT 1 FROM blobs"), ...app.leftInVolumes()]).toEqual([]);
    }
  });

  test("shows each step in its chat, and sends a message now and then", async () => {
    const clock = manualClock();
    const app = await startCoding({ clock });
    const lines = [];
    app.events.watch(app.session.id, ({ type, text }) => {
      if (type !== "progress") return;
      lines.push(text);
      clock.advance(20_000);
    });
    const notices = () => app.entries().flatMap(({ output }) => output?.text ?? []);
    await app.start("step one; until [[ -e go ]]; do sleep 0.01; done; step two; step three; sleep 600");
    await until(() => notices().length);
    writeFileSync(app.inWorkspace("go"), "");
    await until(() => lines.length === 3);
    await app.slash("/stop");
    await app.settled();
    expect(lines).toEqual(["one", "two", "three"].map((step) => `Claude Code: site: Bash: ${step}`));
    expect(notices()).toEqual(["Claude Code: site is at work (1 step; /stop ends it).\nBash: one"]);
  });

  test("outlasts a killed Athena, is not run again, and is listed, stopped and reset over HTTP", async () => {
    const athena = installation({ env: { ...SANDBOX_ENV, ...fakeMessages().env, ATHENA_CLAUDE_PATH: STAND_IN } });
    let server = await athena.serve();
    const chat = await server.api.newSession();
    const ask = (prompt) => {
      athena.model.script(call("claude_code", { job: "site", prompt }));
      return server.api.say(chat, "go");
    };
    const posted = (text) =>
      until(async () => (await server.api.messages(chat)).some(({ content }) => content.includes(text)), text);
    await ask(HANG);
    await until(() => existsSync(join(athena.home, "workspaces/user-1/begun")));
    await server.kill();
    server = await athena.serve();
    await posted("Claude Code: site failed: This call was interrupted");
    await ask(RECALL);
    await posted(`earlier: [${HANG}]`);

    await ask(HANG);
    const [job] = (await server.api.get("/jobs")).body.jobs;
    expect(job).toMatchObject({ name: "site", running: true, conversation_id: uuidOf(`${chat}|0|site`) });
    expect((await server.api.post(`/sessions/${chat}/stop`)).body).toEqual({ stopped: true });
    const stranger = { "x-athena-user": "stranger" };
    expect((await server.api.get("/jobs", stranger)).body).toEqual({ jobs: [] });
    expect((await server.api.post(`/jobs/${job.id}/reset`, undefined, stranger)).status).toBe(404);
    expect((await server.api.post(`/jobs/${job.id}/reset`)).body).toEqual({ generation: 1 });
  });
});
