// A sandbox holds a placeholder for each credential. Its value is put in on the way out, and blanked on the way back.

export interface Credential {
  name: string;
  value: string;
}

const PLACEHOLDER = /kept-outside-\w+/g;
/** Others, such as `User-Agent` or `Content-Type`, are the kind that a server stores and shows. */
const CARRIES_CREDENTIALS = /auth|token|key|secret|passw|credential|cookie|session/i;

export function placeholderOf(name: string): string {
  return `kept-outside-${name.toLowerCase()}`;
}

/** A header's text with the values in the place of their placeholders, also inside Basic credentials. */
export function fillIn(header: string, text: string, credentials: readonly Credential[]): string {
  if (!CARRIES_CREDENTIALS.test(header)) return text;
  const fill = (plain: string): string =>
    plain.replace(
      PLACEHOLDER,
      (found) => credentials.find(({ name }) => placeholderOf(name) === found)?.value ?? found,
    );
  const basic = Buffer.from(/^basic +(\S+)$/i.exec(text)?.[1] ?? "", "base64").toString("latin1");
  const filled = fill(basic);
  return filled === basic ? fill(text) : `Basic ${Buffer.from(filled, "latin1").toString("base64")}`;
}

/** The characters of base64 that the value alone decides, when `offset` other bytes come before it. */
function inBase64(value: string, offset: number): string {
  const encoded = Buffer.from(" ".repeat(offset) + value).toString("base64");
  return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + value.length) * 4) / 3));
}

/** The ways in which a server that echoes a header is likely to spell a value. */
function spellingsOf(value: string): string[] {
  const json = JSON.stringify(value).slice(1, -1);
  const base64 = [0, 1, 2].map((offset) => inBase64(value, offset));
  return [value, json, json.replaceAll("/", "\\/"), encodeURIComponent(value), Bun.escapeHTML(value), ...base64];
}

/** Overwrites values with as many asterisks, so that lengths and offsets still hold. */
export class Blanker {
  readonly #spellings: Buffer[];

  constructor(values: readonly string[]) {
    const spellings = [...new Set(values.flatMap(spellingsOf))].filter(Boolean);
    this.#spellings = spellings.map((text) => Buffer.from(text)).sort((a, b) => b.length - a.length);
  }

  /** In place. */
  blank(bytes: Buffer): Buffer {
    for (const spelling of this.#spellings)
      for (let at = bytes.indexOf(spelling); at >= 0; at = bytes.indexOf(spelling, at + spelling.length))
        bytes.fill("*", at, at + spelling.length);
    return bytes;
  }

  /** Where the end of `bytes` starts to look like the beginning of a value. */
  #doubtFrom(bytes: Buffer): number {
    const longest = this.#spellings[0]?.length ?? 0;
    for (let at = Math.max(0, bytes.length - longest + 1); at < bytes.length; at++) {
      const rest = bytes.length - at;
      const begins = (spelling: Buffer): boolean =>
        spelling[0] === bytes[at] && spelling.length > rest && spelling.compare(bytes, at, bytes.length, 0, rest) === 0;
      if (this.#spellings.some(begins)) return at;
    }
    return bytes.length;
  }

  /** Holds back only what may be the beginning of a value, so that events arrive as they are sent. */
  async *stream(source: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let held: Buffer = Buffer.alloc(0);
    for await (const chunk of source) {
      const bytes = this.blank(held.length > 0 ? Buffer.concat([held, chunk]) : chunk);
      const doubt = this.#doubtFrom(bytes);
      held = bytes.subarray(doubt);
      if (doubt > 0) yield bytes.subarray(0, doubt);
    }
    if (held.length > 0) yield held;
  }
}
