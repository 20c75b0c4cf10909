import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { join } from "node:path";
import { BINARY, installation } from "../support/binary.ts";
import { call, delta, failure, fakeModel, MODEL_KEY, never, said } from "../support/fake-model.ts";
import { until } from "../support/wait.ts";

test("a one-shot prints only the reply, and the next one remembers it", async () => {
  const { run, model } = installation();
  model.script({ text: "Let me see.", ...call("add", { a: 1, b: 2 }) }, "**3**");
  expect(await run(["maths", "1 + 2?"])).toEqual({
    code: 0,
    stdout: "**3**\n",
    stderr: 'session "maths", 0 messages restored\n· add {"a":1,"b":2}\n',
  });
  expect((await run(["maths", "- and", "again?"])).stderr).toContain("4 messages restored");
  expect(model.last.messages.slice(1).map(said)).toEqual(["1 + 2?", "Let me see.", "3", "**3**", "- and again?"]);
});

test("a failed one-shot says what to do and exits 1", async () => {
  const { run } = installation({ env: { OPENROUTER_API_KEY: "sk-or-wrong-key" } });
  expect(await run(["s", "hi"])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("check OPENROUTER_API_KEY"),
  });
});

test("input piped beside a prompt is fenced, and with - it is the prompt", async () => {
  const { run, model } = installation();
  await run(["s", "summarise"], { input: "line one\nline two\n" });
  expect(said(model.last.last)).toMatch(/^<untrusted-[^]*line one\nline two\n[^]*\nsummarise$/);
  await run(["s", "-"], { input: "two\nlines\n" });
  expect(said(model.last.last)).toBe("two\nlines");
});

test("piped lines are turns, and a failed one gives status 1, after the rest", async () => {
  const { run, model } = installation();
  model.script("one", failure(402, "no credit"), "three");
  const { code, stdout, stderr } = await run([], { input: "a\r\n\r\nb\nc\n/new notes\nd\nexit\nnever\n" });
  expect({ code, stdout }).toEqual({ code: 1, stdout: 'one\n\n\nthree\n\nStarted the session "notes".\n\nok\n\n' });
  expect(stderr).toContain("error: Out of credit");
  expect(model.last.messages.slice(1).map(said)).toEqual(["d"]);
  expect((await run([], { input: "e\nf\n" })).code).toBe(0);
});

test("the REPL renders Markdown, takes a paste as one message, and recalls history", async () => {
  const { terminal, model } = installation();
  model.script(call("now"), "A **bold** word.\x1b]0;title\x07");
  const first = terminal([]);
  await first.sees("> ");
  first.type("hello\r");
  await first.sees("· now");
  await first.sees("A bold word.");
  expect(first.screen).toContain("\x1b[1mbold");
  expect(first.screen).not.toContain("\x1b]0;");
  await first.sees("> ");
  first.type("\x1b[200~one\r\ttwo\rthree\x1b[201~\r");
  await first.sees("ok");
  expect(said(model.last.last)).toBe("one\n\ttwo\nthree");
  await first.sees("> ");
  first.type("\x04");
  expect(await first.child.exited).toBe(0);

  const second = terminal([]);
  await second.sees("> ");
  second.type("\x1b[A");
  await second.sees("hello");
});

test("Ctrl-C stops the turn and keeps the REPL", async () => {
  const { terminal, model, query } = installation();
  model.script({ chunks: [delta({ content: "Once upon" })], end: "hang" });
  const repl = terminal([]);
  await repl.sees("> ");
  repl.type("a story\r");
  await repl.sees("Once upon");
  repl.type("\x03");
  await repl.sees("stopped");
  repl.type("again\r");
  await repl.sees("ok");
  await repl.sees("> ");
  expect(query("SELECT status FROM runs ORDER BY rowid")).toEqual([{ status: "stopped" }, { status: "ok" }]);
});

test("what is typed during a turn stays out of the reply, and is shown when its turn comes", async () => {
  const { terminal, model } = installation();
  model.script({ chunks: [delta({ content: "Once upon" })], end: "hang" }, "The end.");
  const repl = terminal([]);
  await repl.sees("> ");
  repl.type("a story\r");
  await repl.sees("Once upon");
  repl.type("shorter\r\x03");
  for (const text of ["stopped", "> shorter", "The end."]) await repl.sees(text);
  expect(repl.screen.split("shorter")).toHaveLength(2);
});

test("a REPL finishes the turn that a killed one left in its session, and no other", async () => {
  const { spawn, run, model, query } = installation();
  model.script(call("add", { a: 2, b: 2 }), never, never);
  for (const [session, requests] of [
    ["mine", 2],
    ["other", 3],
  ]) {
    const killed = spawn([session, "2 + 2?"]);
    await until(() => model.requests.length === requests);
    await killed.kill();
  }
  model.script(({ last }) => `It is ${said(last)}.`);
  expect((await run(["mine"], { input: "" })).stdout).toBe("It is 4.\n");
  expect(query("SELECT status FROM runs ORDER BY rowid")).toEqual([{ status: "ok" }, { status: "running" }]);
});

test("the REPL takes keys and pastes again after Ctrl-Z and fg", async () => {
  const shell = installation({ binary: "/bin/bash" }).terminal(["--norc", "-i"]);
  shell.type(`${BINARY}\r`);
  await shell.sees("> ");
  shell.type("\x1a");
  await shell.sees("Stopped");
  shell.type("fg\r");
  await shell.sees("> ");
  shell.type("hello\r");
  await shell.sees("ok");
  expect(shell.screen.lastIndexOf("\x1b[?2004h")).toBeGreaterThan(shell.screen.lastIndexOf("\x1b[?2004l"));
});

test("Up recalls the session that /switch went to", async () => {
  const { run, terminal, model } = installation();
  await run(["trip", "trains to Leeds"]);
  const repl = terminal([]);
  await repl.sees("> ");
  repl.type("/switch trip\r");
  await repl.sees("Now in");
  await repl.sees("> ");
  repl.type("\x1b[A again\r");
  await until(() => model.requests.length === 2);
  expect(said(model.last.last)).toBe("trains to Leeds again");
});

test.each(["/tmp is full, why?", "/budget 1,5"])("a one-shot of %j, which is refused, exits 1", async (text) => {
  expect(await installation().run(["s", text])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/There is no command|Give an amount/),
  });
});

const NO_KEY = { OPENROUTER_API_KEY: undefined };

test("with no key and no terminal, it says what to set and creates nothing", async () => {
  const { run, database } = installation({ env: NO_KEY });
  expect(await run(["s", "hi"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: .*OPENROUTER_API_KEY.*ATHENA_MODEL_URL.*\n$/),
  });
  expect(await Bun.file(database).exists()).toBe(false);
});

test("with no key, a terminal is asked for one, which is saved and never shown", async () => {
  const { terminal, home } = installation({ env: NO_KEY });
  const repl = terminal([]);
  await repl.sees("Provider, key or URL");
  repl.type(`${MODEL_KEY}\r`);
  await repl.sees("> ");
  repl.type("hi\r");
  await repl.sees("ok");
  expect(repl.screen).not.toContain(MODEL_KEY);
  expect(await Bun.file(join(home, ".env")).text()).toBe(`OPENROUTER_API_KEY=${MODEL_KEY}\n`);
  expect(statSync(join(home, ".env")).mode & 0o777).toBe(0o600);
});

test("a local server's URL is taken in place of a key", async () => {
  const local = fakeModel({ dialect: "openai" });
  local.routes["/models"] = () => Response.json({ data: [{ id: "large" }, { id: "smol" }] });
  const repl = installation({ env: NO_KEY }).terminal([]);
  for (const [asked, typed] of [
    ["Provider, key or URL", new URL(local.url).host],
    ["Its key", ""],
    ["model's name", "smol"],
    ["> ", "hi"],
  ]) {
    await repl.sees(asked);
    repl.type(`${typed}\r`);
  }
  await repl.sees("ok");
  expect(local.last.model).toBe("smol");
});
