// For testing a protocol's client and its reader without the engine.
import { expect } from "bun:test";
import * as fc from "fast-check";
import { configFrom } from "../../src/config.ts";
import { ModelClient } from "../../src/model/client.ts";
import { ModelError } from "../../src/model/errors.ts";
import { readStream } from "../../src/model/stream.ts";
import { tempDir } from "./cleanup.ts";
import { eventStream } from "./fake-protocol.ts";

export const HI = [{ role: "user", text: "hi" }];

/** Gives a function that makes one call. */
export function caller(model, env = {}) {
  const client = new ModelClient(configFrom({ ATHENA_HOME: tempDir(), ...model.env, ...env }), { warn() {} });
  const usual = { model: "local", system: "Be kind.", sessionId: "s", user: "u", signal: new AbortController().signal };
  return Object.assign((messages = HI, options = {}) => client.call(messages, [], { ...usual, ...options }), {
    client,
  });
}

/** The error of a call that must fail. */
export const failureOf = (call) =>
  call.then(
    () => expect.unreachable(),
    (error) => error,
  );

const words = fc.string({ unit: "grapheme", minLength: 1, maxLength: 20 });
const anyParts = fc.array(
  fc.oneof(
    fc.record({ thought: words }),
    fc.record({ text: words }),
    fc.record({ name: fc.constant("add"), args: fc.dictionary(words, words, { maxKeys: 3 }) }),
  ),
  { maxLength: 6 },
);

async function read(assembly, events, size) {
  const bytes = await eventStream(events).bytes();
  const cuts = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.slice(at * size, (at + 1) * size),
  );
  const body = new ReadableStream({
    pull: (controller) => (cuts.length > 0 ? controller.enqueue(cuts.shift()) : controller.close()),
  });
  let shown = "";
  const response = new Response(body, { headers: { "content-type": "text/event-stream" } });
  await readStream(response, assembly, { onRead() {}, onText: (text) => (shown += text) });
  return { shown, ...assembly.finish() };
}

/** Any reply is read whole however its bytes are cut, and is no reply without its last `closing` events. */
export function readsAnyReply(Reader, eventsOf, closing) {
  const property = fc.asyncProperty(anyParts, fc.integer({ min: 5, max: 400 }), fc.nat(), async (parts, size, cut) => {
    const events = eventsOf({ parts }, { model: "m" });
    const { shown, text, calls } = await read(new Reader(), events, size);
    const said = parts.flatMap((part) => part.text ?? []).join("\n\n");
    expect([shown, text]).toEqual([said, said]);
    expect(calls.map((call) => call.arguments)).toEqual(
      parts.flatMap(({ args }) => (args ? JSON.stringify(args) : [])),
    );
    const broken = events.slice(0, cut % (events.length - closing + 1));
    expect(await failureOf(read(new Reader(), broken, size))).toMatchObject({ fault: "passing" });
  });
  return fc.assert(property, { seed: 1, numRuns: 60 });
}

/** With any one value in a stream replaced, the reader gives a sound reply or a `ModelError`. */
export function survivesAnyValue(Reader, eventsOf) {
  const property = fc.asyncProperty(anyParts, fc.nat(), fc.jsonValue({ maxDepth: 2 }), async (parts, place, junk) => {
    const json = JSON.stringify(eventsOf({ parts }, { model: "m" }));
    let left = place % json.split('":').length;
    const events = JSON.parse(json, (key, value) => (Number.isNaN(Number(key)) && left-- === 0 ? junk : value));
    const assembly = new Reader();
    const outcome = await read(assembly, events, 4096).catch((error) => error);
    if (outcome instanceof Error) expect(outcome).toBeInstanceOf(ModelError);
    else for (const call of outcome.calls) expect(JSON.parse(call.arguments)).toBeObject();
    const { input_tokens, output_tokens } = assembly.usage(() => 1);
    expect(Math.min(input_tokens, output_tokens)).toBeGreaterThanOrEqual(0);
  });
  return fc.assert(property, { seed: 1, numRuns: 300 });
}
