// A chat-completions server on loopback. A request that a real provider would refuse gets a 400 and fails the test.
//
// An answer is a string, a Response, a function of the request that gives an answer (it may be async), or an object:
//   { text, calls: [{ name, args, id }], reasoning, finish, cost, inputTokens }   a well-formed stream
//   { status, error, headers }                                                    an HTTP error
//   { chunks, end: "close" | "hang" }                                             exactly these chunks
import { defer } from "./cleanup.ts";
import { requestFaults } from "./request-rules.ts";

export const MODEL_KEY = "sk-or-test-0123456789abcdef";

export const call = (name, args = {}) => ({ calls: [{ name, args }] });
export const delta = (fields, finish_reason = null) => ({ choices: [{ index: 0, delta: fields, finish_reason }] });
export const failure = (status, message, extra = {}) => ({ status, error: { code: status, message, ...extra } });
/** An answer that never comes. */
export const never = () => new Promise(() => {});

let callCount = 0;

function chunksOf({ text = "", calls = [], reasoning = [], finish, cost = 0.0001, inputTokens }, request, dialect) {
  const prompt_tokens = inputTokens ?? Math.ceil(request.text.length / 4);
  const usage = {
    prompt_tokens,
    completion_tokens: 10,
    total_tokens: prompt_tokens + 10,
    cost: dialect === "openai" ? undefined : cost,
  };
  return [
    delta({ role: "assistant", content: "" }),
    ...reasoning.map((detail) => delta({ reasoning_details: [detail] })),
    ...(text.match(/\s*\S+|\s+/g) ?? []).map((content) => delta({ content })),
    ...calls.flatMap(({ name, args = {}, id = `call_${++callCount}` }, index) => {
      const written = typeof args === "string" ? args : JSON.stringify(args);
      return [
        delta({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
        delta({ tool_calls: [{ index, function: { arguments: written.slice(0, 5) } }] }),
        delta({ tool_calls: [{ index, function: { arguments: written.slice(5) } }] }),
      ];
    }),
    delta({}, finish ?? (calls.length > 0 ? "tool_calls" : "stop")),
    ...(dialect === "openai" && !request.stream_options?.include_usage ? [] : [{ choices: [], usage }]),
    "[DONE]",
  ];
}

function stream(chunks, end, model) {
  const events = chunks.map(
    (chunk) => `data: ${typeof chunk === "string" ? chunk : JSON.stringify({ id: "gen-1", model, ...chunk })}\n\n`,
  );
  const body = new ReadableStream({
    start(controller) {
      for (const event of [": OPENROUTER PROCESSING\n\n", ...events]) controller.enqueue(event);
      if (end !== "hang") controller.close();
    },
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

async function respond(answer, request, dialect) {
  if (typeof answer === "function") return respond(await answer(request), request, dialect);
  if (typeof answer === "string") return respond({ text: answer }, request, dialect);
  if (answer instanceof Response) return answer;
  if (answer.status) return Response.json({ error: answer.error }, { status: answer.status, headers: answer.headers });
  return stream(answer.chunks ?? chunksOf(answer, request, dialect), answer.end, request.model);
}

/** The text of a message, without the time that heads a user's. */
export function said({ content }) {
  const text = Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");
  return text.replace(/^\[\w{3} \d{4}-[^\]]*\]\n/, "");
}

/** A request's messages, with those of the user and the host that were joined taken apart again. */
export function apart({ messages }) {
  return messages.flatMap((message) =>
    message.role === "user" && typeof message.content === "string"
      ? message.content
          .split(/\n\n(?=\[(?:Note from the host|\w{3} \d{4}-))/)
          .map((content) => ({ role: "user", content }))
      : message,
  );
}

export function fakeModel({ dialect = "openrouter", window = 200_000 } = {}) {
  const queue = [];
  const model = {
    /** Each body, with `text` (as sent), `headers`, `last` (its last message) and `toolNames`. */
    requests: [],
    faults: [],
    /** Further paths, such as "/audio/transcriptions": a function of the Request. */
    routes: {},
    /** What is answered once the script has run out. */
    fallback: "ok",
    script: (...answers) => void queue.push(...answers),
    get last() {
      return model.requests.at(-1);
    },
  };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(incoming) {
      const path = new URL(incoming.url).pathname.replace("/v1", "");
      if (dialect === "openrouter" && incoming.headers.get("authorization") !== `Bearer ${MODEL_KEY}`)
        return respond(failure(401, "User not found."));
      if (model.routes[path]) return model.routes[path](incoming);
      if (path === "/key") return Response.json({ data: { limit: null, usage: 0 } });
      if (path === "/models") return Response.json({ data: [{ id: "local" }] });
      if (path.startsWith("/model/") && !path.includes("no-such"))
        return Response.json({ data: { id: path.slice(7), context_length: window } });
      if (path !== "/chat/completions") return respond(failure(404, "Not found"));
      const text = await incoming.text();
      const body = JSON.parse(text);
      const toolNames = body.tools?.map((tool) => tool.function.name) ?? [];
      const request = {
        ...body,
        text,
        headers: incoming.headers,
        signal: incoming.signal,
        last: body.messages.at(-1),
        toolNames,
      };
      model.requests.push(request);
      const faults = requestFaults(text, dialect);
      model.faults.push(...faults);
      return respond(faults.length > 0 ? failure(400, faults[0]) : (queue.shift() ?? model.fallback), request, dialect);
    },
  });
  defer(() => {
    void server.stop(true);
    if (model.faults.length > 0)
      throw new Error(`the provider would have refused a request: ${model.faults.join("; ")}`);
  });
  const url = `${server.url.origin}/v1`;
  const env =
    dialect === "openai"
      ? { ATHENA_MODEL_URL: url, AGENT_MODEL: "local" }
      : { OPENROUTER_BASE_URL: url, OPENROUTER_API_KEY: MODEL_KEY };
  return Object.assign(model, { url, env });
}
