// Adds another protocol to a fake chat server's address. A request that the real service would refuse fails the test.
//
// An answer is a string, a Response, a function of the request that gives an answer, or an object:
//   { thought, text, calls: [{ name, args, id }], finish, usage }   a well-formed stream
//   { parts: [{ thought } | { text } | { name, args }], ... }       the same, in any order
//   { ..., edit(events), end: "hang" }                              that stream, changed or left open
//   { status, error }                                               an HTTP error
import { fakeModel } from "./fake-model.ts";

/** What stands for a provider's signature: it holds only for the model and the thought that it was made for. */
export const seal = (model, thought) => `sealed-${Bun.hash(`${model} ${thought}`).toString(36)}`;

/** Cuts a text as a stream would, even inside a surrogate pair. */
export const pieces = (text) => text.match(/[^]{1,7}/g) ?? [];

export const written = (args = {}) => (typeof args === "string" ? args : JSON.stringify(args));

export function partsIn({ parts, thought, text, calls = [] }) {
  return parts ?? [...(thought ? [{ thought }] : []), ...(text ? [{ text }] : []), ...calls];
}

export function* unknownFields(object, known, path = "") {
  for (const field of Object.keys(object)) if (!known.includes(field)) yield `${path}${field} is not a known field`;
}

export function eventStream(events, end) {
  const body = new ReadableStream({
    start(controller) {
      for (const event of events)
        controller.enqueue(Buffer.from(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`));
      if (end !== "hang") controller.close();
    },
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

export function fakeProtocol({ api, faultsOf, eventsOf, errorOf }, host = fakeModel({ dialect: "openai" })) {
  const queue = [];
  const model = {
    host,
    url: host.url,
    env: { ...host.env, ATHENA_MODEL_API: api },
    /** Each body, with `text` (as sent) and `headers`. */
    requests: [],
    fallback: "ok",
    script: (...answers) => void queue.push(...answers),
    get last() {
      return model.requests.at(-1);
    },
  };
  const respond = async (answer, request) => {
    if (typeof answer === "function") return respond(await answer(request), request);
    if (typeof answer === "string") return respond({ text: answer }, request);
    if (answer instanceof Response) return answer;
    const { status, error, edit = (events) => events, end } = answer;
    if (status) return Response.json(errorOf(error), { status, headers: { "retry-after": "0.001" } });
    return eventStream(edit(eventsOf(answer, request)), end);
  };
  host.routes[`/${api}`] = async (incoming) => {
    const text = await incoming.text();
    const faults = [];
    const body = JSON.parse(text, (_key, value) => {
      if (typeof value === "string" && !value.isWellFormed()) faults.push("a lone surrogate");
      return value;
    });
    faults.push(...faultsOf(body, incoming.headers));
    host.faults.push(...faults);
    model.requests.push({ ...body, text, headers: incoming.headers });
    const refusal = { status: 400, error: { type: "invalid_request_error", message: faults[0] } };
    return respond(faults.length > 0 ? refusal : (queue.shift() ?? model.fallback), model.last);
  };
  return model;
}
