import { expect, test } from "bun:test";
import { startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { said } from "../support/fake-model.ts";

test("sessions are created, listed, renamed and deleted with no model key", async () => {
  const { run } = installation({ env: { OPENROUTER_API_KEY: undefined } });
  expect((await run(["sessions", "new", "notes"])).stdout).toMatch(/^notes\t[0-9a-f-]{36}\n$/);
  expect(await run(["sessions", "new", "notes"])).toMatchObject({
    code: 1,
    stderr: 'error: you already have a session named "notes"\n',
  });
  await run(["sessions", "new", "a b"]);
  await run(["sessions", "rename", "notes", "diary"]);
  expect((await run(["sessions"])).stdout).toBe("a b\t0 messages\ndiary\t0 messages\n");
  await run(["sessions", "delete", "a b"]);
  expect((await run(["sessions"])).stdout).toBe("diary\t0 messages\n");
});

test("usage has the cost, and --user is another user", async () => {
  const { run, model } = installation();
  model.script({ text: "hi", inputTokens: 50, cost: 0.0125 });
  await run(["--user", "telegram:42", "default", "hello"]);
  const header = "session\truns\tcalls\tin\tout\tcached\tcost_usd\testimated_usd\n";
  expect((await run(["usage", "--user=telegram:42"])).stdout).toBe(`${header}default\t1\t1\t50\t10\t0\t0.012500\t-\n`);
  expect((await run(["usage"])).stdout).toBe(header);
  expect((await run(["--user", "telegram", "usage"])).stderr).toContain("TRANSPORT:ID");
});

test.each([
  ["serv", "serve"],
  ["sesions", "sessions"],
  ["usgae", "usage"],
  ["Backup", "backup"],
  ["tokens", "token"],
])("athena %s gets a suggestion, not a session", async (typed, meant) => {
  const { run } = installation();
  expect(await run([typed])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`did you mean \`athena ${meant}\`?`),
  });
  expect((await run(["sessions"])).stdout).toBe("");
});

test("a session that is named like a typo can be made on purpose, and then just opens", async () => {
  const { run } = installation();
  for (const args of [
    ["--", "serv", "hi"],
    ["serv", "hi"],
  ])
    expect((await run(args)).stdout).toBe("ok\n");
});

test.each([
  [["--nope"], "no option --nope"],
  [["notes", "--model=x", "hi"], "no option --model"],
  [["what is the time"], 'did you mean `athena default "what is the time"`?'],
  [["serve", "--port", "1"], "no option --port"],
  [["sessions", "remove", "x"], 'has no "remove"'],
  [["sessions", "new"], "NAME"],
  [["sessions", "new", "my", "notes"], "quote an argument"],
  [["backup", "copy.db"], "there is no database"],
  [["--user"], "needs a value"],
])("athena %p says what is wrong in one line", async (args, cause) => {
  const { code, stderr } = await installation().run(args);
  expect({ code, lines: stderr.split("\n") }).toEqual({ code: 1, lines: [expect.stringContaining(cause), ""] });
});

test("every command in --help has a --help of its own", async () => {
  const { run } = installation();
  const names = [...(await run(["--help"])).stdout.matchAll(/^ {2}athena ([a-z]+) /gm)].map(([, name]) => name);
  expect(names).toContain("serve");
  for (const name of names)
    expect(await run([name, "--help"])).toMatchObject({ code: 0, stdout: expect.stringContaining(`athena ${name}`) });
});

test("help is plain through a pipe, and asking for it never reaches the model", async () => {
  const { run, model } = installation();
  const { stdout } = await run(["help", "sessions", "new"]);
  expect(stdout).toContain("USAGE athena sessions new");
  expect(stdout).not.toContain("\x1b");
  expect((await run(["notes", "--help"])).stdout).toContain("athena SESSION PROMPT");
  expect(model.requests).toEqual([]);
  await run(["notes", "--", "--help"]);
  expect(said(model.last.last)).toBe("--help");
});

test("a guest with many sessions is removed whole", async () => {
  const app = await startApp();
  await app.say("Mine stays");
  const guest = app.guest();
  for (let index = 0; index < 120; index++) await app.as(guest.user, `chat ${index}`).say("Theirs goes");
  for (const who of [app, guest]) await who.use("reminder_create", { text: "Water", in_minutes: 60 });
  await app.close();
  const { run, query } = installation({ home: app.home });
  expect(await run(["users", "remove", "http:guest", "--yes"])).toMatchObject({ code: 0, stderr: "" });
  expect(query("SELECT user_id FROM sessions")).toEqual([{ user_id: 1 }]);
  expect(query("SELECT user_id FROM reminders")).toEqual([{ user_id: 1 }]);
  expect(query("SELECT content FROM messages WHERE content LIKE '% stays' OR content LIKE '% goes'")).toEqual([
    { content: "Mine stays" },
  ]);
});
