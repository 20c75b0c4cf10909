import sniffEncoding from "html-encoding-sniffer";
import type { Document } from "./document.ts";

/** The encodings in which people's programs save text, by the detector's names and then the decoder's. */
const COMMON = new Map<string | null, string>([
  ["utf-8", "utf-8"],
  ["cp932", "shift_jis"],
  ["euc_jis_2004", "euc-jp"],
  ["gb18030", "gb18030"],
  ["big5hkscs", "big5"],
  ["cp949", "euc-kr"],
  ["cp1251", "windows-1251"],
  ["cp1252", "windows-1252"],
]);
const ALL = new Map([
  ...COMMON,
  ["cp874", "windows-874"],
  ["koi8-r", "koi8-r"],
  ...[1250, 1253, 1254, 1255, 1256, 1257].map((page) => [`cp${page}`, `windows-${page}`] as const),
]);
/** In less than this, the detector often takes Windows-1252 for one of the rarer encodings. */
const MIN_BYTES_FOR_ALL = 100;

async function detected(bytes: Uint8Array): Promise<string> {
  const { chardet } = await import("jschardet");
  const candidates = bytes.length < MIN_BYTES_FOR_ALL ? COMMON : ALL;
  const { encoding } = chardet.detect(bytes, {
    includeEncodings: [...candidates.keys()].map(String),
    compatNames: false,
    maxBytes: Math.max(1, bytes.length),
    noMatchEncoding: "utf-8",
  });
  return candidates.get(encoding) ?? "utf-8";
}

/** `guess` names the encoding where nothing declared it, and the text would read otherwise in another. */
export async function decodeText({
  bytes,
  contentType = "",
  url,
}: Document): Promise<{ text: string; guess?: string }> {
  const hints = {
    transportLayerEncodingLabel: /charset="?([\w-]+)/i.exec(contentType)?.[1],
    defaultEncoding: "",
    // A <meta> in a text file is only text.
    maxPrescanBytes: url === undefined ? 0 : undefined,
  };
  const declared = sniffEncoding(bytes, hints);
  const encoding = declared || (await detected(bytes));
  // oxlint-disable-next-line typescript/consistent-type-assertions -- Bun decodes every WHATWG encoding, though its types name few
  const text = new TextDecoder(encoding as Bun.Encoding).decode(bytes);
  const isCertain = declared || Buffer.from(text).equals(bytes);
  return { text, guess: isCertain ? undefined : encoding };
}
