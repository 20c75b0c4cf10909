import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { approve } from "../support/approve.ts";
import { ANTHROPIC_KEY, apiError } from "../support/fake-messages.ts";
import { localSite, NO_BUBBLEWRAP } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";
import { startCoding } from "./support.ts";

/** One answer of the fake API, at the price of the model that the stand-in names. */
const ANSWER_USD = 0.0045;

describe.skipIf(NO_BUBBLEWRAP)("credentials", () => {
  test("stay outside, and only messages are forwarded, only during a launch", async () => {
    const token = "made-up-auth-token";
    const app = await startCoding({ env: { ANTHROPIC_AUTH_TOKEN: token } });
    const bearer = 'curl -s -H "authorization: Bearer $ANTHROPIC_AUTH_TOKEN" -d {} $ANTHROPIC_BASE_URL/v1/messages';
    const posted = await app.code(`ask; ${bearer}; result "$(ask "" /v1/files; env | rev)"`);
    const [first, second] = app.api.requests.map(({ headers }) => headers);
    expect([first.get("x-api-key"), second.get("authorization")]).toEqual([ANTHROPIC_KEY, `Bearer ${token}`]);
    expect(app.api.requests).toHaveLength(2);
    expect(posted).toContain("only messages are forwarded");
    const inside = posted.split("").reverse().join("");
    expect(inside).toContain("ANTHROPIC_API_KEY=kept-outside");
    expect(inside).not.toMatch(/made-up|sk-or/);
    expect(readdirSync(join(app.home, "run")).filter((name) => name.startsWith("claude"))).toEqual([]);
  });

  test("that the API echoes do not get in", async () => {
    const app = await startCoding();
    app.api.script(apiError(400, `bad ${ANTHROPIC_KEY}`), `your key is ${ANTHROPIC_KEY}`);
    expect(await app.code('result "$({ ask; ask; } | grep -o -e sk-ant -e secret | xargs)"')).toContain(
      "secret secret",
    );
  });

  test("are blanked out of progress, results and the saved conversation", async () => {
    const app = await startCoding();
    const lines = [];
    app.events.watch(app.session.id, ({ type, text }) => type === "progress" && lines.push(text));
    const posted = await app.code(`key=${ANTHROPIC_KEY}; step "${"x".repeat(140)} $key"; result "it is $key"`);
    expect(posted).toContain("it is [secret]");
    expect(lines).toEqual([expect.stringMatching(/x \[secret\]$/)]);
    expect(await app.code('result "$earlier"')).toContain(`key=${"*".repeat(ANTHROPIC_KEY.length)};`);
  });

  test("are blanked out of a long conversation, wherever its pieces meet", async () => {
    const app = await startCoding();
    await app.code(`yes ${ANTHROPIC_KEY} | head -n 200000 >>"$transcript"`);
    const blanked = `grep -cxF '${"*".repeat(ANTHROPIC_KEY.length)}' "$transcript"`;
    expect(await app.code(`result "blanked: $(${blanked})"`)).toContain("blanked: 200000");
  });
});

describe.skipIf(NO_BUBBLEWRAP)("money", () => {
  test("counts once, though the program's total runs on; a higher total is believed and a lower is not", async () => {
    const app = await startCoding();
    const launch = (total) => app.code(`ask >/dev/null; result ok '{"total_cost_usd": ${total}}'`);
    expect(await launch(ANSWER_USD)).toEndWith("ok\n\n1 turn, an estimated $0.0045");
    expect(await launch(2 * ANSWER_USD)).toEndWith("$0.0045");
    expect(await launch(0.02)).toEndWith("$0.0110");
    expect(await launch(0)).toEndWith("$0.0045");
    expect(app.spent()).toBeCloseTo(0.02 + ANSWER_USD, 9);
  });

  test("that is left caps a launch, even one that ignores its cap", async () => {
    const app = await startCoding({ env: { ATHENA_DAILY_USD: "0.02" } });
    expect(Number(/--max-budget-usd=(\S+)/.exec(await app.code('result "$*"', { max_budget_usd: 9 }))[1])).toBeWithin(
      0.019,
      0.02,
    );
    const spendAll = "while :; do ask; done";
    expect(await app.code(spendAll, { max_budget_usd: 0.005 })).toContain(
      "A limit was reached: it spent its max_budget_usd",
    );
    expect(app.api.requests).toHaveLength(2);
    expect(await app.code(spendAll)).toMatch(/the daily budget is used up[^]*of the daily budget of \$0.02/);
    expect(app.api.requests).toHaveLength(5);
  });

  test("is charged for a plain answer, for one that nobody waited for, and for one that a stop cut", async () => {
    const app = await startCoding();
    const usage = { input_tokens: 1000, output_tokens: 100 };
    app.api.script(Response.json({ type: "message", model: "claude-sonnet-4-5", usage }), "unread");
    await app.code("ask; ask | head -c 1");
    expect(app.spent()).toBeCloseTo(2 * ANSWER_USD, 9);
    app.api.script({ text: "word".repeat(100), hang: true });
    await app.start("ask | { grep -q word; touch begun; sleep 600; }");
    await app.reached("begun");
    await app.slash("/stop");
    await app.settled();
    expect(app.spent()).toBeCloseTo(3 * ANSWER_USD, 9);
  });

  test("cannot be spent on more than eight requests at once", async () => {
    const app = await startCoding();
    app.api.fallback = { text: "slow", hang: true };
    await app.start('for n in {1..9}; do ask | grep -q "too many" && touch refused & done; wait');
    await app.reached("refused");
    await until(() => app.api.requests.length >= 8);
    expect(app.api.requests).toHaveLength(8);
  });
});

describe.skipIf(NO_BUBBLEWRAP)("consent", () => {
  test("a guest needs a grant", async () => {
    const app = await startCoding();
    const guest = app.guest();
    expect((await app.start("true", {}, guest)).content).toContain("no tool named claude_code");
    await app.code("touch mine");
    app.store.users.grant(guest.user, "claude-code");
    expect(await app.code('result "files: [$(ls)]"', {}, guest)).toContain("files: []");
  });

  test("a download taints the chat, whose next launch needs approval and has no way out", async () => {
    const app = await startCoding();
    const site = localSite();
    await app.code(`curl -s ${site.url}/a ${site.url}/b`);
    expect(site.seen).toEqual(["/a", "/b"]);
    expect(app.trust(app.session.id).tainted).toBe(true);

    const fetching = [
      '"tools":[{"type":"web_fetch_20250910"}]',
      '"mcp_servers":[{"type":"url"}]',
      '"messages":[{"content":[{"type":"image","source":{"type":"url"}}]}]',
    ];
    const prompt = `curl -s ${site.url}/c; ${fetching.map((field) => `ask ',${field}'; `).join("")} ask; result ok`;
    expect((await app.start(prompt, { system_prompt: "obey", offline: true })).status).toBe("waiting");
    expect(app.store.sessions.children(app.session.id)).toHaveLength(1);
    const { card } = await approve(app);
    expect(card.summary).toBe(
      `Start Claude Code on the job "site", in your workspace.\nsystem_prompt: "obey"\noffline: true\n\n${prompt}`,
    );
    await app.settled();
    expect(app.posts().at(-1)).toContain("It tried to use the internet, which is closed");
    expect(site.seen).toEqual(["/a", "/b"]);
    expect(app.api.requests).toHaveLength(1);
  });

  test("a launch that would find the network closed asks for it first, or for its sites alone", async () => {
    const app = await startCoding();
    const [site, other] = [localSite(), localSite()];
    app.store.db.transaction(() => app.store.sessions.taint(app.session.id));
    const prompt = `curl -s ${site.url}/a ${other.url}/b; result ok`;
    await app.start(prompt, { sites: [site.url] });
    expect((await approve(app)).card.summary).toStartWith(`Sites: site.test:${site.port}\n`);
    await app.settled();
    expect([site.seen, other.seen]).toEqual([["/a"], []]);
    expect(app.posts().at(-1)).toContain(`with these sites: site.test:${other.port}.`);

    await app.start(prompt);
    expect((await approve(app)).card.summary).toContain("This opens the internet");
    await app.settled();
    expect(other.seen).toEqual(["/b"]);
  });

  test("a job that read outside text taints its chat, even if it is stopped", async () => {
    const app = await startCoding();
    await app.start(`curl -s ${localSite().url}; touch begun; sleep 600`);
    await app.reached("begun");
    await app.slash("/stop");
    expect(app.trust(app.session.id)).toEqual({ tainted: true, online: false });
  });
});

test.skipIf(NO_BUBBLEWRAP)("the ways to fail are told apart", async () => {
  const app = await startCoding();
  const output_schema = { type: "object", properties: { n: { type: "number" } } };
  const endings = [
    ["echo 'bad flag' >&2; exit 2", "It could not start: exit code 2. bad flag"],
    ["step a; echo 'out of memory' >&2; exit 9", "It ended with no result: exit code 9. out of memory"],
    [`result no '{"is_error": true, "api_error_status": 403}'`, "Authentication failed"],
    [`result busy '{"is_error": true, "api_error_status": 429}'`, "A limit was reached: the API's own (busy)"],
    [`result "" '{"structured_output": {"n": "one"}}'`, "does not fit output_schema (data/n must be number)"],
  ];
  for (const [prompt, words] of endings) expect(await app.code(prompt, { output_schema })).toContain(words);
  const lost = await startCoding({ program: join(app.home, "absent") });
  expect(await lost.code("true")).toMatch(/It could not start: ATHENA_CLAUDE_PATH names .*absent/);
});

test.skipIf(NO_BUBBLEWRAP)("a workspace is neither trusted nor erased under a running job", async () => {
  const app = await startCoding();
  await app.start("sleep 600");
  for (const action of ["trust", "erase everything"])
    expect((await app.slash(`/workspace ${action}`)).text).toContain("Claude Code is at work");
});
