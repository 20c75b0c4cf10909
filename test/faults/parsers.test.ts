// Property tests for the parsers that have none beside their own tests. docs/faults.md lists them all.
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseEnvFile } from "../../src/base/env-file.ts";
import { AthenaError } from "../../src/base/errors.ts";
import { isCalendarDate, zoneNamed } from "../../src/base/time.ts";
import { tryWebAddress } from "../../src/base/web-address.ts";
import { answerIn, cardKeys } from "../../src/channels/chat/buttons.ts";
import { parseAddress } from "../../src/channels/http/address.ts";
import { uploadsOf } from "../../src/channels/http/openai/history.ts";
import { parseSlash } from "../../src/channels/slash/dispatch.ts";
import { addressOf, targetOf } from "../../src/channels/telegram/address.ts";
import { takeOption } from "../../src/cli/options.ts";
import { MarkdownStream } from "../../src/cli/terminal/markdown-stream.ts";
import { controlsOf } from "../../src/features/browser/controls.ts";
import { ChatAssembly } from "../../src/model/chat/assembly.ts";
import { ModelError, providerError } from "../../src/model/errors.ts";
import { readStream } from "../../src/model/stream.ts";
import { formatIdentity, parseIdentity } from "../../src/store/users.ts";
import { dailyFileName, dayOf, parseDailyFileName } from "../../src/telemetry/file-names.ts";
import { thresholdOf } from "../../src/telemetry/log.ts";
import { delta } from "../support/fake-model.ts";

const holds = (...parts) =>
  fc.assert(
    fc.asyncProperty(...parts.slice(0, -1), async (...values) => parts.at(-1)(...values)),
    { seed: 12, numRuns: 100 },
  );
const text = fc.string({ unit: "grapheme" });
const word = fc.stringMatching(/^[a-zA-Z]\w{0,8}$/);
const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });
/** Text made mostly of the pieces that a parser cares about. */
const madeOf = (...pieces) =>
  fc.array(fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 6 }, text)).map((all) => all.join(""));

function cut(whole, lengths) {
  const pieces = [];
  for (let at = 0; at < whole.length; at += pieces.at(-1).length)
    pieces.push(whole.slice(at, at + lengths[pieces.length % lengths.length]));
  return pieces;
}

/** What `parse` gives, or nothing if it refuses in words of Athena's own. */
function readOrRefused(parse) {
  try {
    return parse();
  } catch (error) {
    expect(error).toBeInstanceOf(AthenaError);
    return undefined;
  }
}

test("a settings file reads the same however its lines end, and a refusal never quotes it", () =>
  holds(fc.array(madeOf("KEY=", "export ", "hunter2", '"', "'", " #", "=", " ")), (lines) => {
    const read = (prefix, ending) => {
      try {
        return parseEnvFile(prefix + lines.join(ending), "file");
      } catch ({ message }) {
        expect(message).toMatch(/^file, line \d+: (?!.*hunter2)/);
        return message;
      }
    };
    expect(read("\ufeff", "\r\n")).toEqual(read("", "\n"));
  }));

test("a slash command gives its name and its arguments, and a path is none", () =>
  holds(word, fc.constantFrom("", "@a_bot"), fc.constantFrom(" ", "\n", "\u00a0"), text, (name, bot, gap, args) => {
    expect(parseSlash(` /${name}${bot}${gap}${args}`)).toEqual({ name: name.toLowerCase(), args: args.trim() });
    expect(parseSlash(`/${name}/${args}`)).toBeUndefined();
  }));

test("an address to listen on reads back, or is refused", () =>
  holds(
    fc.oneof(fc.ipV4(), fc.ipV6(), fc.domain()),
    fc.nat(99_999),
    madeOf(":", "[", "]", "80"),
    (hostname, port, junk) => {
      const written = `${hostname.includes(":") ? `[${hostname}]` : hostname}:${port}`;
      expect(readOrRefused(() => parseAddress(written))).toEqual(port > 65_535 ? undefined : { hostname, port });
      expect(readOrRefused(() => parseAddress(junk))?.port ?? 0).toBeWithin(0, 65_536);
    },
  ));

test("a web address is http or https with no credentials, and reads as itself", () =>
  holds(madeOf("http://", "https:", "file:", "javascript:", "a.test", ":80", "me:pw@", "/", "\\", " "), (written) => {
    const url = tryWebAddress(written);
    if (!url) return;
    expect(url.href).toMatch(/^https?:\/\/[^@/]+\//);
    expect(tryWebAddress(url.href).href).toBe(url.href);
  }));

test("an identity reads back as it was written, or is refused", () =>
  holds(madeOf("http", ":", "42"), (written) => {
    const identity = readOrRefused(() => parseIdentity(written));
    if (identity) expect(formatIdentity(identity)).toBe(written);
  }));

test("a Telegram address and a card's buttons read back", () =>
  holds(fc.maxSafeInteger(), fc.option(fc.nat(), { nil: undefined }), fc.nat(), (chat_id, message_thread_id, id) => {
    expect(targetOf(addressOf({ chat: { id: chat_id }, message_thread_id }))).toEqual({ chat_id, message_thread_id });
    const answers = cardKeys({ id, always: true })
      .flat()
      .map(({ data }) => answerIn(data));
    expect(answers).toEqual(["approve", "deny", "always"].map((decision) => ({ id, decision })));
  }));

test("a date is one only if the calendar has it, and a zone is found in any case", () =>
  holds(
    fc.nat(13),
    fc.nat(32),
    fc.integer({ min: 1896, max: 2104 }),
    fc.mixedCase(fc.constantFrom(...Intl.supportedValuesOf("timeZone").filter((zone) => !zone.startsWith("Etc/")))),
    (month, day, year, zone) => {
      const written = [year, month, day].map((part) => String(part).padStart(2, "0")).join("-");
      expect(isCalendarDate(written)).toBe(new Date(Date.UTC(year, month - 1, day)).toISOString().startsWith(written));
      expect(zoneNamed(zone).toLowerCase()).toBe(zone.toLowerCase());
    },
  ));

test("a telemetry file's name reads back, and a longer name is not Athena's", () =>
  holds(fc.constantFrom("logs", "traces"), fc.nat(2 ** 31 - 1), word, (signal, seconds, extra) => {
    const day = dayOf(seconds * 1000);
    const name = dailyFileName(signal, "serve", day);
    expect([name, extra + name, name + extra].map(parseDailyFileName)).toEqual([{ signal, day }, undefined, undefined]);
  }));

test("a data URL gives its type and its data, and any other address is refused", () =>
  holds(word, fc.base64String(), fc.webUrl(), (kind, data, address) => {
    const read = (url) => readOrRefused(() => uploadsOf({ content: [{ type: "image_url", image_url: { url } }] }));
    expect(read(`data:image/${kind};base64,${data}`)).toMatchObject([{ mime: `image/${kind}`, data }]);
    expect(read(address)).toBeUndefined();
  }));

test("a page's words cannot pass for another control in its snapshot", () =>
  holds(madeOf('"', "\\", " [ref=e2]", "[disabled, ", '\n- button "x" [ref=e2]'), (name) => {
    const refs = { e1: { name, role: "textbox" }, e2: { name: "Pay", role: "button" } };
    const snapshot = `- textbox ${JSON.stringify(name)} [ref=e1]: [ref=e2]`;
    expect(controlsOf(snapshot, refs)).toEqual([{ ref: "e1", name, kind: "text" }]);
  }));

test("a model's stream gives the same reply however its text, arguments and bytes are cut", () => {
  const calls = fc.array(
    fc.record({ name: word, arguments: fc.dictionary(word, text).map((args) => JSON.stringify(args)) }),
    { maxLength: 3 },
  );
  return holds(
    text,
    calls,
    sizes,
    fc.constantFrom("\n", "\r\n"),
    fc.boolean(),
    async (said, asked, lengths, ending, isIndexed) => {
      const expected = asked.map((call, index) => ({ id: `call_${index}`, ...call }));
      const deltas = expected.flatMap(({ id, name, arguments: written }, at) => {
        const index = isIndexed ? at : undefined;
        const pieces = cut(written, lengths).map((piece) => ({ index, function: { arguments: piece } }));
        return [{ index, id, function: { name } }, ...pieces].map((piece) => delta({ tool_calls: [piece] }));
      });
      const chunks = [...cut(said, lengths).map((content) => delta({ content })), ...deltas, delta({}, "stop")];
      const bytes = Buffer.from(chunks.map((chunk) => `data: ${JSON.stringify(chunk)}${ending}${ending}`).join(""));
      const response = new Response(ReadableStream.from(cut(bytes, lengths)), {
        headers: { "content-type": "text/event-stream" },
      });
      const assembly = new ChatAssembly();
      let streamed = "";
      await readStream(response, assembly, { onRead() {}, onText: (piece) => (streamed += piece) });
      expect([streamed, assembly.finish()]).toMatchObject([said, { text: said, calls: expected }]);
    },
  );
});

test("a chunk that repeats the last one's frame reads as it would by itself", () => {
  const tricky = fc.oneof(text, fc.constantFrom("", '"', "\\", '"content":"x"', 'a","refusal":"b', "\ud83d"));
  const besides = fc.constantFrom(
    {},
    {},
    { refusal: "no" },
    { reasoning_details: [] },
    { reasoning_details: [{ type: "reasoning.summary", summary: "so" }] },
    { tool_calls: [{ index: 0, function: { name: "now", arguments: " " } }] },
    { other: { content: "x" } },
  );
  const content = fc.oneof({ arbitrary: tricky, weight: 8 }, fc.constant(null), fc.constant("x"));
  const runs = fc.array(fc.tuple(besides, fc.boolean(), fc.array(content)));
  return holds(runs, fc.constantFrom(0, 1), (shapes, spacing) => {
    const chunks = shapes.flatMap(([fields, isFirst, texts]) =>
      texts.map((one) => delta(isFirst ? { content: one, ...fields } : { ...fields, content: one })),
    );
    const [framed, apart] = [new ChatAssembly(), new ChatAssembly()];
    for (const [index, chunk] of [...chunks, delta({}, "stop")].entries()) {
      framed.add(JSON.stringify(chunk, null, spacing));
      apart.add(JSON.stringify({ index, ...chunk }));
    }
    expect(framed.finish()).toEqual(apart.finish());
  });
});

test("whatever a provider sends is a reply that can be stored, or a model error", () => {
  const any = fc.jsonValue({ maxDepth: 2 });
  const piece = fc.record(
    { index: fc.nat(2), id: text, function: fc.record({ name: text, arguments: any }) },
    { requiredKeys: [] },
  );
  const chunk = fc.oneof(
    any,
    fc.array(piece).map((tool_calls) => delta({ tool_calls })),
  );
  return holds(
    fc.array(chunk, { maxLength: 3 }),
    fc.record({ message: any, code: any, metadata: any }),
    (chunks, error) => {
      expect(providerError(400, error)).toBeInstanceOf(ModelError);
      const assembly = new ChatAssembly();
      const reply = readOrRefused(() => {
        for (const one of [...chunks, delta({}, "stop")]) assembly.add(JSON.stringify(one));
        return assembly.finish();
      });
      for (const call of reply?.calls ?? []) {
        expect(call.name).toMatch(/^[\w-]{1,64}$/);
        expect(JSON.parse(call.arguments)).toBeObject();
      }
    },
  );
});

test("Markdown in a terminal ends with each word once, however it arrived", () => {
  const marks = fc.array(fc.constantFrom(" ", "\n", "\n\n", "\n\n```\n\n", "\n- ", "\n\n# ", " **"), { maxLength: 20 });
  return holds(marks, sizes, (gaps, lengths) => {
    const lines = [];
    const write = (drawn) => {
      const [erased = "0", rest] =
        drawn.startsWith("\x1b[") && drawn.includes("A\r") ? drawn.slice(2).split("A\r") : [undefined, drawn];
      lines.length -= Number(erased);
      lines.push(...rest.split("\n").slice(0, -1));
    };
    const stream = new MarkdownStream({ write, columns: 40, rows: 6 });
    const markdown = gaps.map((gap, index) => `${gap}word${index}x`).join("");
    for (const piece of cut(markdown, lengths)) stream.write(piece);
    stream.finish();
    expect(Bun.stripANSI(lines.join(" ")).match(/word\d+x/g)).toEqual(markdown.match(/word\d+x/g));
  });
});

test("a global option is taken from anywhere before a --, in either spelling, and the other words keep their order", async () => {
  const words = fc.array(fc.constantFrom("serve", "--addr", "--users", "a b", "-", "user"));
  const property = fc.property(
    words,
    words,
    fc.string({ minLength: 1 }),
    fc.boolean(),
    (before, after, value, joined) => {
      const option = joined ? [`--user=${value}`] : ["--user", value];
      const given = [...before, ...option, ...after];
      expect([takeOption(given, "--user"), given]).toEqual([value, [...before, ...after]]);
      expect(takeOption([...before, "--", ...option], "--user")).toBeUndefined();
    },
  );
  await fc.assert(property, { seed: 1 });
});

test("a log filter's own directive wins wherever it stands, and other programs' change nothing", async () => {
  const level = fc.constantFrom("trace", "DEBUG", "info", "warn", "error", "off");
  const others = fc.array(level.map((chosen) => `hyper=${chosen}`));
  const property = fc.property(level, level, others, fc.boolean(), (ours, general, foreign, first) => {
    const directives = [general, ...foreign, `athena=${ours}`];
    expect(thresholdOf((first ? directives.toReversed() : directives).join(", "))).toBe(thresholdOf(ours));
    expect(thresholdOf([...foreign, general].join(","))).toBe(thresholdOf(general));
    expect(thresholdOf(foreign.join(","))).toBe(thresholdOf("info"));
  });
  await fc.assert(property, { seed: 1 });
});
