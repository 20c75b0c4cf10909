// Anthropic's Messages API on loopback.
//
// An answer is a string, a Response, a function of the request that gives an answer (it may be async), or an object:
//   { text | tool: [name, input], usage, hang }   a stream; with `hang` it never gets past its content
import { defer } from "./cleanup.ts";

export const ANTHROPIC_KEY = "sk-ant-made-up-0123456789abcdef";
/** What each answer uses, unless it says otherwise. */
export const USAGE = { input_tokens: 1000, output_tokens: 100 };

export const use = (name, input) => ({ tool: [name, input] });
export const apiError = (status, message) =>
  Response.json({ type: "error", error: { type: "api_error", message } }, { status });

function stream({ text, tool, usage = USAGE, hang }, model) {
  const id = crypto.randomUUID().replaceAll("-", "");
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model, content: [] };
  const [block, delta] = tool
    ? [
        { type: "tool_use", id: `toolu_${id}`, name: tool[0], input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(tool[1]) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text },
      ];
  const events = [
    { type: "message_start", message: { ...message, usage: { ...usage, output_tokens: 0 } } },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    {
      type: "message_delta",
      delta: { stop_reason: tool ? "tool_use" : "end_turn" },
      usage: { output_tokens: usage.output_tokens },
    },
    { type: "message_stop" },
  ];
  const body = new ReadableStream({
    start(controller) {
      for (const event of hang ? events.slice(0, 3) : events)
        controller.enqueue(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
      if (!hang) controller.close();
    },
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

async function respond(answer, request) {
  if (typeof answer === "function") return respond(await answer(request), request);
  if (answer instanceof Response) return answer;
  return stream(typeof answer === "string" ? { text: answer } : answer, request.model);
}

export function fakeMessages() {
  const queue = [];
  const api = {
    /** Each body, with `path`, `headers` and `said` (its messages, as JSON). */
    requests: [],
    fallback: "Done.",
    script: (...answers) => void queue.push(...answers),
    get last() {
      return api.requests.at(-1);
    },
  };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(incoming) {
      if (incoming.method !== "POST") return apiError(404, "Not found");
      const body = await incoming.json();
      const { pathname: path } = new URL(incoming.url);
      const request = { ...body, path, headers: incoming.headers, said: JSON.stringify(body.messages) };
      api.requests.push(request);
      return respond(queue.shift() ?? api.fallback, request);
    },
  });
  defer(() => void server.stop(true));
  return Object.assign(api, { env: { ANTHROPIC_BASE_URL: server.url.origin, ANTHROPIC_API_KEY: ANTHROPIC_KEY } });
}
