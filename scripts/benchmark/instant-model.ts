// A model that answers at once, in 20 chunks. It is lean, so that it takes little from the programs being measured.
import { defer } from "../../test/support/cleanup.ts";

export const TOOL_PROMPT = "Please use your tool.";
export const LAST_WORD = "omega";

function event(delta: object, finish_reason: string | null = null, usage?: object): string {
  const choices = usage ? [] : [{ index: 0, delta, finish_reason }];
  return `data: ${JSON.stringify({ id: "gen-1", object: "chat.completion.chunk", created: 1, model: "mock", choices, usage })}\n\n`;
}

const ENDING = [
  event({}, null, { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120, cost: 0.000001 }),
  "data: [DONE]\n\n",
];
const WORDS = [...Array.from({ length: 19 }, (_, index) => `word${index} `), LAST_WORD];
const ANSWER = [...WORDS.map((content) => event({ role: "assistant", content })), event({}, "stop"), ...ENDING];

export interface InstantModel {
  url: string;
  /** The call that `TOOL_PROMPT` gets. */
  tool: { name: string; arguments: object };
  toolCalls: number;
  lastRequest: string;
}

export function instantModel(): InstantModel {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      if (request.method !== "POST") return Response.json({ data: [{ id: "mock", context_length: 100_000_000 }] });
      const body = await request.text();
      model.lastRequest = body;
      const asked = body.lastIndexOf(TOOL_PROMPT);
      let events = ANSWER;
      if (asked !== -1 && !body.includes('"tool_call_id"', asked)) {
        const call = { name: model.tool.name, arguments: JSON.stringify(model.tool.arguments) };
        const tool_calls = [{ index: 0, id: `call_${++model.toolCalls}`, type: "function", function: call }];
        events = [event({ role: "assistant", tool_calls }), event({}, "tool_calls"), ...ENDING];
      }
      const stream = new ReadableStream({
        start(controller) {
          for (const text of events) controller.enqueue(text);
          controller.close();
        },
      });
      return new Response(stream, { headers: { "content-type": "text/event-stream" } });
    },
  });
  defer(() => server.stop(true));
  const model = {
    url: `${server.url.origin}/v1`,
    tool: { name: "add", arguments: { a: 1, b: 2 } },
    toolCalls: 0,
    lastRequest: "",
  };
  return model;
}
