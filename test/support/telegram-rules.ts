// What the Bot API refuses, and what it would silently change.
const STYLES = ["bold", "italic", "underline", "strikethrough", "spoiler"];
const isCode = ({ type }) => type === "code" || type === "pre";

function urlFault(url) {
  const [, scheme = "http", authority = ""] = /^(?:([a-z][\w+.-]*):\/\/)?([^/?#]*)/i.exec(url);
  if (/^(tg|ton|tonsite)$/i.test(scheme)) return undefined;
  if (!/^https?$/i.test(scheme)) return "Unsupported URL protocol";
  const [, host, port = "80"] = /^(?:.*@)?(\[.*\]|[^:]*)(?::(.*))?$/s.exec(authority);
  if (!/^\d+$/.test(port) || Number(port) < 1 || Number(port) > 65535) return "Wrong port number specified in the URL";
  if (host === "") return "URL host is empty";
  if (host.startsWith("[")) return undefined;
  if (/[^\w.!$,~*'();&+=%\P{ASCII}-]/u.test(host)) return "Disallowed character in URL host";
  return host.includes(".") ? undefined : "Wrong HTTP URL";
}

/** The description of the 400 that this text would get, if any. */
export function textRefusal(text, entities = [], { mayBeEmpty = false, max = 4096 } = {}) {
  if (!text.isWellFormed()) return "strings must be encoded in UTF-8";
  if (!mayBeEmpty && text === "") return "message text is empty";
  if (!mayBeEmpty && /^[\s\u200b-\u200f\u2800]*$/.test(text)) return "text must be non-empty";
  if (text.length > max) return max === 4096 ? "message is too long" : "message caption is too long";
  for (const { offset, length, type, url } of entities) {
    if (offset < 0 || offset > text.length) return "entity begins after the end of the text";
    if (offset + length > text.length) return "entity ends after the end of the text";
    if (!text.slice(offset, offset + length).isWellFormed()) return "entity is in a middle of a UTF-16 symbol";
    const fault = type === "text_link" && urlFault(url);
    if (fault) return `entity URL '${url}' is invalid: ${fault}`;
  }
  return entities.reduce((sum, { url = "" }) => sum + url.length, 0) > 9500 ? "ENTITIES_TOO_LONG" : undefined;
}

/** Formatting that the server would drop or rearrange without a word. */
export function entityLoss(entities = []) {
  if (entities.length > 100) return "over 100 entities";
  if (entities.some(({ length }) => length <= 0)) return "an empty entity";
  for (const [index, a] of entities.entries()) {
    for (const b of entities.slice(index + 1)) {
      const [endA, endB] = [a.offset + a.length, b.offset + b.length];
      if (endA <= b.offset || endB <= a.offset) continue;
      const holds = (a.offset <= b.offset && endA >= endB) || (b.offset <= a.offset && endB >= endA);
      if (!holds) return `${a.type} and ${b.type} overlap without nesting`;
      if (a.type === b.type && !STYLES.includes(a.type)) return `${a.type} inside ${b.type}`;
      if ((isCode(a) && b.type !== "blockquote") || (isCode(b) && a.type !== "blockquote"))
        return `${a.type} combined with ${b.type}`;
    }
  }
  return undefined;
}

export function keyboardRefusal(markup) {
  const isBad = ({ text, callback_data: data }) => !text || !data || Buffer.byteLength(data) > 64;
  return markup?.inline_keyboard.flat().some(isBad) ? "BUTTON_DATA_INVALID" : undefined;
}

export function menuRefusal(commands) {
  const isBad = ({ command, description }) => !/^[a-z0-9_]{1,32}$/.test(command) || !/^.{1,256}$/.test(description);
  return commands.length > 100 || commands.some(isBad) ? "BOT_COMMAND_INVALID" : undefined;
}

export async function photoRefusal(bytes) {
  if (bytes.length > 10 * 2 ** 20) return `file of size ${bytes.length} bytes is too big for a photo`;
  const { width, height } = await new Bun.Image(bytes).metadata().catch(() => ({}));
  if (!width) return "IMAGE_PROCESS_FAILED";
  return width + height > 10_000 || Math.max(width / height, height / width) > 20
    ? "PHOTO_INVALID_DIMENSIONS"
    : undefined;
}
