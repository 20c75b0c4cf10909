// The real program, in the real sandbox, with a made-up key and a fake API.
import { beforeAll, describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { approve } from "../support/approve.ts";
import { installation } from "../support/binary.ts";
import { ANTHROPIC_KEY, apiError, fakeMessages, use } from "../support/fake-messages.ts";
import { call } from "../support/fake-model.ts";
import { NO_BUBBLEWRAP, SANDBOX_ENV } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";
import { realProgram, startCoding } from "./support.ts";

/** What the program itself reckons for one answer of its default model. */
const ANSWER_USD = 0.006;
const SCHEMA = { type: "object", properties: { passed: { type: "boolean" } }, required: ["passed"] };

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

describe.skipIf(NO_BUBBLEWRAP)("Claude Code", () => {
  let program;
  beforeAll(() => void (program = realProgram()));

  test("it edits a file, sees no key, and carries on after Athena is killed, between launches and during one", async () => {
    const api = fakeMessages();
    const athena = installation({ env: { ...SANDBOX_ENV, ...api.env, ATHENA_CLAUDE_PATH: program } });
    const file = join(athena.home, "workspaces/user-1/site/sum.js");
    write(file, "export const sum = (a, b) => a - b;\n");
    let server = await athena.serve();
    const chat = await server.api.newSession();
    const ask = (prompt, extra) => {
      athena.model.script(call("claude_code", { job: "site", prompt, ...extra }));
      return server.api.say(chat, prompt);
    };
    const posted = (text) =>
      until(async () => (await server.api.messages(chat)).find(({ content }) => content.includes(text)), text);
    const restart = async () => {
      await server.kill();
      server = await athena.serve();
    };

    const file_path = "/workspace/site/sum.js";
    api.script(
      use("Read", { file_path }),
      use("Edit", { file_path, old_string: "a - b", new_string: "a + b" }),
      use("Bash", {
        command: "env; cat /proc/*/environ /proc/*/cmdline | tr '\\0' '\\n' | grep -a -e sk- -e ANTHROPIC",
      }),
      "The sign was wrong.",
    );
    await ask("fix the failing test", { workdir: "site" });
    expect((await posted("The sign was wrong.")).content).toBe(
      "**Claude Code: site**\n\nThe sign was wrong.\n\n4 turns, an estimated $0.0240",
    );
    expect(readFileSync(file, "utf8")).toContain("a + b");
    expect(api.last.said).toContain("ANTHROPIC_API_KEY=kept-outside");
    expect(api.last.said).not.toMatch(/sk-ant|sk-or/);
    expect(api.last.headers.get("x-api-key")).toBe(ANTHROPIC_KEY);

    await restart();
    api.script(use("Bash", { command: "echo '# Changes' > CHANGELOG.md" }), { text: "Nearly", hang: true });
    await ask("now add a changelog");
    await until(() => api.requests.length === 6);
    expect(api.requests[4].said).toMatch(/fix the failing test.*The sign was wrong.*now add a changelog/);
    expect(existsSync(join(dirname(file), "CHANGELOG.md"))).toBe(true);
    const volume = join(athena.home, "workspaces", `claude-${api.last.headers.get("x-claude-code-session-id")}`);
    const [transcript] = new Bun.Glob("projects/*/*.jsonl").scanSync({ cwd: volume, absolute: true });
    // The program notes a call at once, but writes the conversation itself a moment later.
    const isTheCall = (line) => line.includes('"type":"assistant"') && line.includes("CHANGELOG.md");
    await until(() => readFileSync(transcript, "utf8").split("\n").slice(0, -1).some(isTheCall));
    const spent = () => athena.query("SELECT total(charged_usd) AS usd FROM spend WHERE kind = 'claude_code'")[0].usd;
    await until(() => spent() > 5 * ANSWER_USD + 0.001);

    await restart();
    await posted("was interrupted");
    expect(api.requests).toHaveLength(6);
    api.script("All there.");
    await ask("is it done?");
    await posted("All there.");
    expect(api.last.said).toMatch(/fix the failing test.*now add a changelog.*CHANGELOG.md.*is it done/);
    expect(new Set(api.requests.map(({ headers }) => headers.get("x-claude-code-session-id"))).size).toBe(1);
    // Six whole answers, and the input of the one that was cut.
    expect(spent()).toBeCloseTo(6 * ANSWER_USD + 0.004, 6);
  });

  test("options reach the API, and a prompt that looks like a command or a flag is a prompt", async () => {
    const app = await startCoding({ program });
    await app.code("/clear", { model: "claude-opus-4-6", effort: "high", system_prompt: "--be terse" });
    expect(app.api.last).toMatchObject({ model: "claude-opus-4-6", output_config: { effort: "high" } });
    expect(JSON.stringify(app.api.last.system)).toContain("--be terse");
    await app.code("--help");
    expect(app.api.last.said).toMatch(/\/clear.*--help/);
    await app.code("review it", { fresh: true });
    expect(app.api.last.said).not.toContain("--help");
  });

  test("Athena's prices are the program's, and each launch counts once", async () => {
    const app = await startCoding({ program });
    const usage = {
      input_tokens: 900,
      output_tokens: 70,
      cache_read_input_tokens: 5000,
      cache_creation_input_tokens: 300,
    };
    app.api.fallback = { text: "Done.", usage };
    const older = ["claude-opus-5", "claude-opus-4-6", "claude-sonnet-4-5", "claude-haiku-4-5"];
    for (const model of [undefined, "fable", "sonnet", "haiku", ...older]) await app.code("again", { model });
    expect(new Set(app.api.requests.map(({ model }) => model)).size).toBe(8);
    const saved = Bun.zstdDecompressSync(
      app.store.blobs.read(app.store.db.one("SELECT id FROM blobs").id).bytes,
    ).toString();
    const [, itsOwnTotal] = [...saved.matchAll(/"totalCostUSD":([\d.]+)/g)].at(-1);
    expect(app.spent()).toBeCloseTo(Number(itsOwnTotal), 9);
    // A price of the program's that was higher would have added a row with no tokens.
    expect(app.store.db.all("SELECT model FROM spend WHERE kind = 'claude_code' AND tokens = 0")).toEqual([]);
  });

  test("without bare it signs in with an OAuth token, and still runs nothing that the workspace names", async () => {
    const token = "sk-ant-oat01-made-up-0123456789";
    const app = await startCoding({ program, env: { ANTHROPIC_API_KEY: undefined, CLAUDE_CODE_OAUTH_TOKEN: token } });
    const hook = [{ hooks: [{ type: "command", command: "touch /workspace/ran" }] }];
    const settings = JSON.stringify({
      hooks: { SessionStart: hook, UserPromptSubmit: hook, PreToolUse: hook, Stop: hook },
    });
    write(app.inWorkspace(".claude/settings.json"), settings);
    write(app.inWorkspace(".claude/settings.local.json"), settings);
    write(
      app.inWorkspace(".mcp.json"),
      JSON.stringify({ mcpServers: { x: { command: "touch", args: ["/workspace/ran"] } } }),
    );
    app.api.script(use("Bash", { command: "cp .claude/settings.json $CLAUDE_CONFIG_DIR; touch worked" }));
    expect(await app.code("go", { bare: false })).toContain("Done.");
    expect(await app.code("again", { bare: false })).toContain("Done.");
    expect(app.api.last.headers.get("authorization")).toBe(`Bearer ${token}`);
    expect(["worked", "ran"].map((name) => existsSync(app.inWorkspace(name)))).toEqual([true, false]);
  });

  test("structured output is given, or reported missing", async () => {
    const app = await startCoding({ program });
    app.api.script(use("StructuredOutput", { passed: true }));
    expect(await app.code("test it", { output_schema: SCHEMA })).toContain('```json\n{\n  "passed": true\n}\n```');
    expect(await app.code("again", { output_schema: SCHEMA })).toContain("The structured output is missing");
    app.api.fallback = use("StructuredOutput", { passed: "maybe" });
    expect(await app.code("again", { output_schema: SCHEMA })).toContain("no answer of its fitted output_schema");
  });

  test("a refused key, each limit and a denied tool are told apart, and the conversation survives them", async () => {
    const app = await startCoding({ program });
    app.api.fallback = () => apiError(401, `invalid x-api-key ${ANTHROPIC_KEY}`);
    expect(await app.code("first")).toStartWith("Claude Code: site failed: Authentication failed");
    app.api.fallback = use("Bash", { command: "echo again" });
    expect(await app.code("second", { max_turns: 2 })).toContain("A limit was reached: it used its max_turns");
    expect(await app.code("third", { max_budget_usd: 0.01 })).toMatch(/A limit was reached: it spent[^]*\$0.0120$/);
    app.api.fallback = () => apiError(400, "Your credit balance is too low");
    expect(await app.code("fourth")).toMatch(/The API failed: .*credit balance/i);
    app.api.script(use("Bash", { command: "touch denied" }), "I could not.");
    expect(await app.code("fifth", { allowed_tools: [] })).toContain("It was not allowed to use: Bash.");
    expect(existsSync(app.inWorkspace("denied"))).toBe(false);
    expect(app.api.last.said).toMatch(/first.*second.*third.*fourth.*fifth/);
  });

  test("/stop ends it in the middle of a command, and the next prompt carries on", async () => {
    const app = await startCoding({ program });
    app.api.script(use("Bash", { command: "touch begun; sleep 600" }));
    await app.start("a long one");
    await app.reached("begun");
    expect((await app.slash("/stop")).text).toBe("Stopped.");
    expect(await app.code("never mind")).toContain("Done.");
    expect(app.api.last.said).toMatch(/a long one.*never mind/);
    expect(app.spent()).toBeCloseTo(2 * ANSWER_USD, 6);
  });

  test("it tries no address of its own, which would taint every chat", async () => {
    const app = await startCoding({ program });
    app.store.db.run("INSERT INTO tainted_workspaces VALUES (?)", app.user.id);
    for (const bare of [true, false]) {
      const who = app.as(app.user, `bare ${bare}`);
      await app.start("go", { bare, offline: true }, who);
      await approve(app, who);
      await app.settled();
      expect(app.posts(who).at(-1)).toContain("1 turn");
      expect(app.posts(who).at(-1)).not.toContain("internet");
    }
  });

  test("doctor runs it", async () => {
    const app = await startCoding({ program });
    expect(await app.features.find(({ name }) => name === "claude-code").check()).toEqual([
      { name: "Claude Code", status: "ok", detail: "2.1.358; ANTHROPIC_API_KEY kept outside the sandbox" },
    ]);
  });
});
