const encoder = new TextEncoder();

/** At most `maxBytes` of UTF-8, cut between characters. Every cut in Athena goes through here. */
export function head(text: string, maxBytes: number): string {
  if (text.length * 3 <= maxBytes) return text.toWellFormed();
  const { read } = encoder.encodeInto(text, new Uint8Array(maxBytes));
  return text.slice(0, read).toWellFormed();
}

function tail(text: string, maxBytes: number): string {
  const reversed = (part: string): string => Array.from(part).reverse().join("");
  return reversed(head(reversed(text.slice(-maxBytes - 1)), maxBytes));
}

/** Keeps the start and the end of an oversized text within `maxBytes`, and says how much is missing. */
export function clip(text: string, maxBytes: number): string {
  const size = Buffer.byteLength(text);
  if (size <= maxBytes) return text.toWellFormed();
  const gap = (missing: number): string => `\n[… ${missing} bytes left out …]\n`;
  const room = maxBytes - Buffer.byteLength(gap(size));
  if (room < 4) return head(text, maxBytes);
  const start = head(text, Math.ceil(room * 0.75));
  const end = tail(text, Math.floor(room * 0.25));
  return start + gap(size - Buffer.byteLength(start + end)) + end;
}

/** A one-line preview of at most about `maxBytes`. */
export function excerpt(text: string, maxBytes: number): string {
  const line = text.replace(/\s+/g, " ").trim().toWellFormed();
  const start = head(line, maxBytes);
  return start === line ? line : `${start}…`;
}

/** Drops the control characters with which a text could steer a terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "");
}

export function redact(text: string, secrets: readonly string[]): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text);
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;
}

/**
 * Four ASCII characters make a token. Each further UTF-8 byte adds three eighths of one,
 * which makes a Chinese or Japanese character a whole token.
 */
export function estimateTokens(text: string): number {
  return Math.ceil(text.length / 4 + (Buffer.byteLength(text) - text.length) * 0.375);
}

/** An id starts with its time, so it is the end that tells ids apart. */
export function shortId(id: string, length = 8): string {
  return id.slice(-length);
}
