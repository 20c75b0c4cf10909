// A Word document as Markdown, with its headers, footers, footnotes and comments.
import { zipSync } from "fflate";
import mammoth from "mammoth";
import { missingNote } from "../document.ts";
import { documentMarkdown } from "../html.ts";
import type { Archive } from "./archive.ts";
import { missingFrom } from "./missing.ts";
import { wordsOf } from "./xml.ts";

const STYLES = ["comment-reference => sup", "p[style-name='Title'] => h1:fresh"];
const FORMULA = /<m:oMathPara[ >].*?<\/m:oMathPara>|<m:oMath[ >].*?<\/m:oMath>/gs;
/** What mammoth leaves out with no trace in the text. */
const UNSHOWN: Array<[RegExp, string]> = [
  [/<w:del /, "text deleted by tracked changes"],
  [/<w:ins /, "the marks on text inserted by tracked changes"],
];

function margins(archive: Archive, path: string, kind: string, label: string): string[] {
  const texts = new Set(archive.linked(path, kind).map(wordsOf));
  return [...texts].filter(Boolean).map((text) => `[${label}: ${text}]`);
}

/** mammoth counts each list from 1, and gives a heading no number, whatever the document shows. */
function mayMisnumber(archive: Archive, path: string, body: string): boolean {
  const styles = archive.links(path).flatMap(({ kind, target }) => (kind === "styles" ? archive.text(target) : []));
  const used = new Set(Array.from(body.matchAll(/<w:pStyle w:val="([^"]*)"/g), ([, id]) => id));
  const isNumbered = (xml: string): boolean => /<w:numId w:val="[1-9]/.test(xml);
  const definitions = styles.flatMap((xml) => xml.split("<w:style "));
  return isNumbered(body) || definitions.some((xml) => isNumbered(xml) && used.has(/styleId="([^"]*)"/.exec(xml)?.[1]));
}

/** Links within the document lead nowhere in text, and a comment's mark would look like a footnote's. */
function withPlainMarks(html: string): string {
  return html
    .replace(/ <a href="#[\w-]+">↑<\/a>| href="#[^"]*"/g, "")
    .replace(/id="comment-ref-\d+">\[/g, "$&Comment ");
}

export async function wordText(archive: Archive, path: string): Promise<string[]> {
  const body = archive.text(path);
  const marked = body.replace(FORMULA, "<w:r><w:t>[a formula is missing here]</w:t></w:r>");
  // Packed again, so that mammoth can unpack nothing beyond what was measured.
  const buffer = Buffer.from(zipSync({ ...archive.parts, [path]: Buffer.from(marked) }, { level: 0 }));
  const { value, messages } = await mammoth.convertToHtml(
    { buffer },
    {
      styleMap: STYLES,
      includeEmbeddedStyleMap: false,
      convertImage: mammoth.images.imgElement(async () => ({ src: "picture" })),
    },
  );
  const missing = [
    ...missingFrom(archive, path),
    ...UNSHOWN.flatMap(([pattern, name]) => (pattern.test(body) ? name : [])),
    ...(messages.some(({ message }) => /w:sym |ignored: v:/.test(message)) ? ["shapes or symbols"] : []),
    ...(mayMisnumber(archive, path, body) ? ["the document's own numbering (each list here counts from 1)"] : []),
  ];
  return [
    missingNote(missing),
    ...margins(archive, path, "header", "Page header"),
    ...margins(archive, path, "footer", "Page footer"),
    documentMarkdown(withPlainMarks(value)),
  ];
}
