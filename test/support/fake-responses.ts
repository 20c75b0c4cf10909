// OpenAI's Responses, on loopback. Its answers are described in fake-protocol.ts; `finish` is why one is incomplete.
import { fakeProtocol, partsIn, pieces, seal, unknownFields, written } from "./fake-protocol.ts";

const FIELDS =
  "model input instructions tools stream store include max_output_tokens reasoning prompt_cache_key safety_identifier";
const ITEM_FIELDS = {
  message: ["role", "content", "phase", "status"],
  reasoning: ["summary", "content", "encrypted_content"],
  function_call: ["call_id", "name", "arguments"],
  function_call_output: ["call_id", "output"],
};
const ID_PREFIXES = { message: "msg_", reasoning: "rs_", function_call: "fc_" };

function* itemFaults(item, next, model) {
  const { type, id, role, content } = item;
  yield* unknownFields(item, ["type", "id", ...(ITEM_FIELDS[type] ?? [])]);
  if (id !== undefined && !id.startsWith(ID_PREFIXES[type])) yield `the id ${id} is not that of a ${type}`;
  if (item.call_id !== undefined && !/^.{1,64}$/.test(item.call_id)) yield "a call_id has 1 to 64 characters";
  if (item.phase && role !== "assistant") yield "only the assistant's messages have a phase";
  if (type === "message" && Array.isArray(content)) {
    const kinds = role === "assistant" ? ["output_text", "refusal"] : ["input_text", "input_image"];
    if (content.some((part) => !kinds.includes(part.type))) yield `supported values are: ${kinds.join(", ")}`;
  }
  if (type !== "reasoning") return;
  if (!Array.isArray(item.summary)) yield "a reasoning item needs a summary";
  if (item.encrypted_content !== seal(model, id)) yield `the encrypted content for item ${id} could not be verified`;
  if (!next?.id) yield `item ${id} was provided without its required following item`;
}

function* faultsOf(body) {
  yield* unknownFields(body, FIELDS.split(" "));
  if (body.max_output_tokens < 16) yield "max_output_tokens is below the minimum of 16";
  if (body.prompt_cache_key?.length > 64 || body.safety_identifier?.length > 64) yield "an identifier is too long";
  if (body.reasoning && !["none", "low", "medium", "high"].includes(body.reasoning.effort)) yield "no such effort";
  for (const tool of body.tools ?? []) {
    yield* unknownFields(tool, ["type", "name", "description", "parameters", "strict"], "tools.");
    if (tool.type !== "function" || !/^[\w-]{1,64}$/.test(tool.name)) yield "a tool needs its type and a plain name";
  }
  const open = new Set();
  for (const [index, item] of body.input.entries()) {
    yield* itemFaults(item, body.input[index + 1], body.model);
    if (item.type === "function_call") open.add(item.call_id);
    if (item.type === "function_call_output" && !open.delete(item.call_id)) yield `no call found for ${item.call_id}`;
  }
  for (const id of open) yield `no tool output found for function call ${id}`;
}

let count = 0;

function itemOf(part, { model }) {
  const number = ++count;
  if (part.thought !== undefined) {
    const id = `rs_${number}`;
    const summary = [{ type: "summary_text", text: part.thought }];
    return { type: "reasoning", id, summary, encrypted_content: seal(model, id) };
  }
  if (part.name) {
    const call = { call_id: part.id ?? `call_r${number}`, name: part.name, arguments: written(part.args) };
    return { type: "function_call", id: `fc_${number}`, status: "completed", ...call };
  }
  const { text, refusal, phase } = part;
  const content = [refusal ? { type: "refusal", refusal } : { type: "output_text", text, annotations: [] }];
  return { type: "message", id: `msg_${number}`, role: "assistant", status: "completed", phase, content };
}

function* itemEvents(item, output_index) {
  const event = (type, fields) => ({ type: `response.${type}`, output_index, item_id: item.id, ...fields });
  const added = (blanks) => event("output_item.added", { item: { ...item, status: "in_progress", ...blanks } });
  if (item.type === "reasoning") yield added({ summary: [], encrypted_content: "unfinished" });
  if (item.type === "function_call") {
    yield added({ arguments: "" });
    for (const delta of pieces(item.arguments)) yield event("function_call_arguments.delta", { delta });
    yield event("function_call_arguments.done", { arguments: item.arguments });
  }
  if (item.type === "message") {
    const [part] = item.content;
    const field = part.type === "refusal" ? "refusal" : "text";
    yield added({ content: [] });
    yield event("content_part.added", { content_index: 0, part: { ...part, [field]: "" } });
    for (const delta of pieces(part[field])) yield event(`${part.type}.delta`, { content_index: 0, delta });
    yield event(`${part.type}.done`, { content_index: 0, [field]: part[field] });
    yield event("content_part.done", { content_index: 0, part });
  }
  yield event("output_item.done", { item });
}

/** The last event holds the whole response. */
export function responseEvents(answer, request) {
  const output = partsIn(answer).map((part) => itemOf(part, request));
  const { finish, usage = { input_tokens: 100, output_tokens: 10 } } = answer;
  const status = finish ? "incomplete" : "completed";
  const response = { id: "resp_1", object: "response", model: request.model, error: null };
  const incomplete_details = finish ? { reason: finish } : null;
  return [
    { type: "response.created", response: { ...response, status: "in_progress", output: [], usage: null } },
    ...output.flatMap((item, index) => [...itemEvents(item, index)]),
    { type: `response.${status}`, response: { ...response, status, incomplete_details, output, usage } },
  ].map((event, sequence_number) => Object.assign(event, { sequence_number }));
}

export const fakeResponses = (host) =>
  fakeProtocol({ api: "responses", faultsOf, eventsOf: responseEvents, errorOf: (error) => ({ error }) }, host);
