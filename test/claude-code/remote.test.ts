// On OpenSandbox, which has no forwarder.
import { describe, expect, test } from "bun:test";
import { approve } from "../support/approve.ts";
import { installation } from "../support/binary.ts";
import { ANTHROPIC_KEY, fakeMessages } from "../support/fake-messages.ts";
import { call } from "../support/fake-model.ts";
import { fakeOpenSandbox } from "../support/fake-opensandbox.ts";
import { NO_BUBBLEWRAP } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";
import { STAND_IN, startCoding } from "./support.ts";

const OPT_IN = { ATHENA_CLAUDE_SHARE_KEY: "on" };
/** The program's echo of an answer that costs $0.003. */
const ECHO = `echo '{"type":"stream_event","event":{"type":"message_start","message":{"model":"claude-sonnet-4-5","usage":{"input_tokens":1000}}}}'`;

describe.skipIf(NO_BUBBLEWRAP)("on OpenSandbox", () => {
  test("it is off until the operator opts in", async () => {
    const app = await startCoding({ env: fakeOpenSandbox().env });
    expect((await app.start("true")).content).toContain("no tool named claude_code");
    const [finding] = await app.features.find(({ name }) => name === "claude-code").check();
    expect(finding).toMatchObject({ status: "off", fix: expect.stringContaining("ATHENA_CLAUDE_SHARE_KEY=on") });
  });

  test("a job carries on, shows no key, is metered by its echo, and asks to open the internet", async () => {
    const server = fakeOpenSandbox();
    const app = await startCoding({ env: { ...server.env, ...OPT_IN } });
    const first = await app.code(
      `${ECHO}; echo "plum $ANTHROPIC_API_KEY" >>"$transcript"; result "$ANTHROPIC_API_KEY"`,
    );
    expect(first).toEndWith("[secret]\n\n1 turn, an estimated $0.0030");

    expect((await app.start('result "$earlier"')).status).toBe("waiting");
    expect((await approve(app)).card.summary).toContain("This opens the internet");
    await app.settled();
    expect(app.posts().at(-1)).toContain("*".repeat(ANTHROPIC_KEY.length));

    await app.start(`${ECHO}; ${ECHO}; sleep 600`, { max_budget_usd: 0.001 });
    await approve(app);
    await app.settled();
    expect(app.posts().at(-1)).toContain("A limit was reached: it spent its max_budget_usd");
    expect(app.spent()).toBeCloseTo(0.009, 9);
    expect(server.sandboxes.size).toBe(0);
  });

  test("a launch that outlives a killed Athena is stopped and saved", async () => {
    const server = fakeOpenSandbox();
    const athena = installation({
      env: { ...server.env, ...fakeMessages().env, ...OPT_IN, ATHENA_CLAUDE_PATH: STAND_IN },
    });
    const { api, kill } = await athena.serve();
    athena.model.script(call("claude_code", { job: "site", prompt: `${ECHO}; sleep 600` }));
    await api.say(await api.newSession(), "go");
    await until(() => athena.query("SELECT 1 FROM spend WHERE kind = 'claude_code'").length);
    await kill();
    expect(server.sandboxes.size).toBe(1);
    await athena.serve();
    await until(() => athena.query("SELECT 1 FROM claude_volumes").length === 0);
    expect(server.sandboxes.size).toBe(0);
    expect(athena.query("SELECT hash FROM claude_jobs")).toEqual([{ hash: expect.stringMatching(/^\w{64}$/) }]);
  });
});
