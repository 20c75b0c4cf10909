// Talks to the model that your environment or settings file names, through the compiled binary. It costs a few calls.
// For a server that speaks several protocols, LIVE_APIS=chat,responses,messages tries each, and a chat across them.
import { describe, expect, test } from "bun:test";
import { loadConfig } from "../../src/config.ts";
import { endpointOf, requireModel } from "../../src/model/endpoint.ts";
import { installation } from "../support/binary.ts";

const config = loadConfig();
requireModel(config);
const APIS = process.env.LIVE_APIS?.split(",") ?? [endpointOf(config).api];
const NAMES = [
  "OPENROUTER_API_KEY",
  "OPENROUTER_BASE_URL",
  "ATHENA_MODEL_URL",
  "ATHENA_MODEL_KEY",
  "AGENT_MODEL",
  "ATHENA_REASONING",
  "ATHENA_MAX_OUTPUT_TOKENS",
  "ATHENA_MODEL_IDLE_SECS",
];
const env = Object.fromEntries(NAMES.map((name) => [name, config[name]?.toString()]));
const SLOW = 600_000;

describe.each(APIS)("over %s", (protocol) => {
  const real = () => installation({ model: { env: { ...env, ATHENA_MODEL_API: protocol } } });

  test(
    "it streams a reply and reports its tokens",
    async () => {
      const { api } = await real().serve();
      const seen = await Array.fromAsync(await api.stream(await api.newSession(), "What is the capital of France?"));
      const { event, data } = seen.at(-1);
      expect({ event, reply: data.reply ?? data }).toEqual({ event: "done", reply: expect.stringMatching(/paris/i) });
      expect(seen.map((each) => (each.event === "delta" ? each.data.text : "")).join("")).toContain(data.reply);
      expect(data.run.input_tokens).toBeGreaterThan(100);
    },
    SLOW,
  );

  test(
    "it calls a tool and uses the result",
    async () => {
      const { run, query } = real();
      const { stdout } = await run(["maths", "Use the add tool to add 1234 and 4321, then tell me the result."]);
      expect(query("SELECT content FROM messages WHERE role = 'tool'")).toContainEqual({ content: "5555" });
      expect(stdout).toMatch(/5,?555/);
    },
    SLOW,
  );

  test(
    "it remembers after a restart",
    async () => {
      const { run } = real();
      await run(["pets", "My cat is called Biscuit. Say hello to her."]);
      expect((await run(["pets", "What is my cat called?"])).stdout).toMatch(/biscuit/i);
    },
    SLOW,
  );

  test(
    "a turn killed while the model is answering is finished by the next start",
    async () => {
      const { serve, query } = real();
      const killed = await serve();
      const id = await killed.api.newSession();
      const key = { "idempotency-key": "once" };
      await (await killed.api.stream(id, "Describe the sea in three sentences.", key)).next();
      await killed.kill();
      const { body } = await (await serve()).api.say(id, "Describe the sea in three sentences.", key);
      expect(body.run.status).toBe("ok");
      expect(query("SELECT count(*) AS asked FROM messages WHERE role = 'user'")).toEqual([{ asked: 1 }]);
    },
    SLOW,
  );
});

test.skipIf(APIS.length < 2)(
  "one chat goes on through every protocol, with a call in each",
  async () => {
    const { run, query } = installation({ model: { env } });
    const say = (text, protocol) => run(["sums", text], { env: { ATHENA_MODEL_API: protocol } });
    for (const [index, protocol] of APIS.entries()) {
      const { stdout } = await say(
        `Use the add tool to add ${300 + index} and 417, then tell me the result.`,
        protocol,
      );
      expect(query("SELECT content FROM messages WHERE role = 'tool'")).toContainEqual({ content: `${717 + index}` });
      expect(stdout).toContain(`${717 + index}`);
    }
    expect((await say("What was the result of the first sum?", APIS[0])).stdout).toContain("717");
  },
  SLOW,
);
