// What the strictest real providers refuse.

const OPENAI_FIELDS = [
  "model",
  "messages",
  "tools",
  "stream",
  "stream_options",
  "max_tokens",
  "max_completion_tokens",
  "user",
  "reasoning_effort",
];

function* schemaFaults(node, path) {
  if (typeof node !== "object" || node === null) return;
  if (node.$ref) yield `${path}: $ref is not supported`;
  if (node.maxLength >= 2000 || node.maxItems >= 2000) yield `${path}: too many repetitions for a grammar`;
  if (node.oneOf) yield `${path}: oneOf is not permitted`;
  if (Array.isArray(node.type)) yield `${path}: one type per node`;
  if (node.type === "array" && !node.items?.type) yield `${path}: array schema missing items`;
  for (const [name, child] of Object.entries(node.properties ?? {})) {
    if (!/^[\w.-]{1,64}$/.test(name)) yield `${path}: bad property name ${name}`;
    yield* schemaFaults(child, `${path}.${name}`);
  }
  yield* schemaFaults(node.items, `${path}[]`);
  for (const child of node.anyOf ?? []) yield* schemaFaults(child, path);
}

function* toolFaults(tools) {
  if (tools.length === 0 || tools.length > 128) yield "tools: must hold 1 to 128 items";
  if (new Set(tools.map((tool) => tool.function.name)).size < tools.length) yield "tools: names must be unique";
  for (const { name, parameters, strict } of tools.map((tool) => tool.function)) {
    const path = `Invalid schema for function '${name}'`;
    if (!/^[a-zA-Z][\w-]{0,63}$/.test(name)) yield `${path}: bad name`;
    if (strict) yield `${path}: a strict tool must require every property`;
    if (parameters?.type !== "object" || parameters.anyOf || parameters.allOf) yield `${path}: must be a plain object`;
    yield* schemaFaults(parameters, path);
  }
}

function* messageFaults(messages) {
  const seen = new Set();
  const open = new Set();
  for (const [index, { role, content, tool_calls = [], tool_call_id }] of messages.entries()) {
    if (role === "tool") {
      if (!open.delete(tool_call_id)) yield `message ${index} answers no open call`;
      if (typeof content !== "string") yield `message ${index}: a tool result must be text`;
      continue;
    }
    if (open.size > 0) yield `message ${index} comes between a call and its result`;
    if (role === "system" && index > 0) yield `message ${index}: a second system message`;
    if (tool_calls.length === 0 && !(Array.isArray(content) ? content.length : content?.trim()))
      yield `message ${index} is blank`;
    for (const { id, function: call } of tool_calls) {
      if (!id || seen.has(id)) yield `message ${index}: call ids must be present and unique`;
      if (!/^[\w-]{1,64}$/.test(call.name)) yield `message ${index}: bad function name`;
      try {
        JSON.parse(call.arguments);
      } catch {
        yield `message ${index}: invalid tool call arguments`;
      }
      seen.add(id);
      open.add(id);
    }
  }
  if (open.size > 0) yield "a call has no result";
  if (messages.at(-1).role === "assistant") yield "the conversation must not end with the assistant";
}

/** As Mistral's template counts them: a call and its result belong to the reply that follows. */
function* turnFaults(messages) {
  const turns = messages.filter(({ role, tool_calls }) => role === "user" || (role === "assistant" && !tool_calls));
  if (turns.some(({ role }, index) => (role === "user") !== (index % 2 === 0))) yield "roles must alternate";
}

export function requestFaults(text, dialect) {
  const faults = [];
  const body = JSON.parse(text, (_key, value) => {
    if (typeof value === "string" && !value.isWellFormed()) faults.push("a lone surrogate");
    return value;
  });
  if (dialect === "openai") {
    for (const field of Object.keys(body))
      if (!OPENAI_FIELDS.includes(field)) faults.push(`Unrecognized request argument supplied: ${field}`);
    if (body.messages.some((message) => message.cache_control)) faults.push("Unrecognized message field");
  }
  return [
    ...faults,
    ...messageFaults(body.messages),
    ...turnFaults(body.messages),
    ...(body.tools ? toolFaults(body.tools) : []),
  ];
}
