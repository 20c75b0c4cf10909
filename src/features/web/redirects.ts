// Where an answer sends a browser next.
import { Parser } from "htmlparser2";

/** A page that waits longer than this is there to be read. */
const MAX_REFRESH_SECONDS = 10;
/** A page that only forwards is small, and says little. */
const MAX_STUB_BYTES = 64 * 1024;
const MAX_STUB_LETTERS = 300;
const REFRESH = /^\s*(\d+)[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)/i;
/** A script whose first statement goes to a fixed address. */
const FORWARDING_SCRIPT =
  /^\s*(?:(?:window|document|top|self)\.)?location(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*["']([^"']+)["']\s*(?:[;)]|$)/;

/** Servers send addresses as UTF-8, and headers are read as Latin-1. */
export function headerAddress(value: string): string {
  return value.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}

export function refreshTarget(value: string): string | undefined {
  const [, seconds, address] = REFRESH.exec(value) ?? [];
  return Number(seconds) <= MAX_REFRESH_SECONDS ? address?.trim() : undefined;
}

/** A page with words of its own is left only by a refresh that every browser would follow. */
export function pageTarget(bytes: Uint8Array): string | undefined {
  const open: string[] = [];
  let [letters, script] = [0, ""];
  let always: string | undefined;
  let ifStub: string | undefined;
  new Parser({
    onopentag(name, { "http-equiv": header, content = "" }) {
      open.push(name);
      if (name !== "meta" || header?.toLowerCase() !== "refresh") return;
      if (open.includes("noscript")) ifStub ??= refreshTarget(content);
      else always ??= refreshTarget(content);
    },
    ontext(text) {
      if (open.at(-1) === "script") script += text;
      else if (open.at(-1) !== "style") letters += text.trim().length;
    },
    onclosetag() {
      if (open.pop() !== "script") return;
      ifStub ??= FORWARDING_SCRIPT.exec(script)?.[1]?.replaceAll("\\/", "/");
      script = "";
    },
  }).end(new TextDecoder().decode(bytes.subarray(0, MAX_STUB_BYTES)));
  return always ?? (bytes.length <= MAX_STUB_BYTES && letters <= MAX_STUB_LETTERS ? ifStub : undefined);
}
