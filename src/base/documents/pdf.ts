// A PDF as text: each page as it is laid out, then its links, comments and filled-in fields.
import { extractFormFields, getDocumentProxy } from "unpdf";
import * as v from "valibot";
import { invalid, messageOf } from "../errors.ts";
import { excerpt } from "../text.ts";
import { characterMaps } from "./character-maps.ts";
import { missingNote } from "./document.ts";
import { hasDrawing, type Page } from "./drawings.ts";
import { layOut, type Piece } from "./layout.ts";

const MAX_PAGES = 2000;
/** Looking for drawings reads a page a second time. */
const MAX_PAGES_SEARCHED = 100;
const MAX_LABEL_BYTES = 80;

const Annotations = v.array(
  v.object({
    subtype: v.nullish(v.string()),
    rect: v.array(v.number()),
    url: v.nullish(v.string()),
    contentsObj: v.nullish(v.object({ str: v.string() })),
  }),
);

/** A place as the reader sees it, on a page that may be turned. */
type Locate = (x: number, y: number) => [number, number];

async function piecesOf(page: Page, locate: Locate): Promise<Piece[]> {
  const { items } = await page.getTextContent();
  return items.flatMap((item) => {
    if (!("str" in item) || item.str === "") return [];
    const [a = 1, b = 0, c = 0, d = 1, x = 0, y = 0]: number[] = item.transform;
    const along = item.width / (Math.hypot(a, b) || 1);
    const [[start, baseline], [end]] = [locate(x, y), locate(x + a * along, y + b * along)];
    const [left, right] = [Math.min(start, end), Math.max(start, end)];
    return { text: item.str, left, right, y: baseline, size: Math.hypot(c, d) };
  });
}

/** The words in a rectangle. Where a piece runs past it, they are found by proportion. */
function wordsIn([x1 = 0, y1 = 0, x2 = 0, y2 = 0]: number[], pieces: readonly Piece[], locate: Locate): string {
  const [[fromX, fromY], [toX, toY]] = [locate(x1, y1), locate(x2, y2)];
  const words = pieces
    .filter(({ y, size }) => (y - size / 3 - fromY) * (y - size / 3 - toY) <= 0)
    .flatMap(({ text, left, right }) =>
      [...text.matchAll(/\S+/g)].flatMap(({ 0: word, index }) => {
        const middle = left + ((right - left) * (index + word.length / 2)) / text.length;
        return (middle - fromX) * (middle - toX) <= 0 ? word : [];
      }),
    );
  return excerpt(words.join(" "), MAX_LABEL_BYTES);
}

async function pageText(page: Page): Promise<string[]> {
  const viewport = page.getViewport({ scale: 1 });
  const locate: Locate = (x, y) => {
    const [left = 0, top = 0]: number[] = viewport.convertToViewportPoint(x, y);
    return [left, top];
  };
  const pieces = await piecesOf(page, locate);
  const notes = v.parse(Annotations, await page.getAnnotations()).flatMap(({ subtype, rect, url, contentsObj }) => {
    const at = (): string => wordsIn(rect, pieces, locate).replace(/.+/, ' at "$&"');
    if (url) return `[Link${at()}: ${url}]`;
    if (subtype === "StrikeOut") return `[Struck out${at()}]`;
    const isComment = subtype !== "Popup" && subtype !== "Link" && contentsObj?.str;
    return isComment ? `[Comment${at()}: ${contentsObj.str}]` : [];
  });
  return [layOut(pieces), ...notes];
}

async function pagesOf(bytes: Uint8Array): Promise<{ pages: string[]; isDrawn: boolean }> {
  const pdf = await getDocumentProxy(new Uint8Array(bytes), {
    verbosity: 0,
    cMapUrl: `${characterMaps()}/`,
    cMapPacked: true,
    // No picture is decoded, and no letter is outlined.
    maxImageSize: 0,
    disableFontFace: false,
    // Or else unpdf looks for fonts in pdfjs-dist, which the binary lacks and text does not need.
    useSystemFonts: true,
    standardFontDataUrl: undefined,
  });
  if (pdf.numPages > MAX_PAGES) throw invalid(`it has ${pdf.numPages} pages, and the limit is ${MAX_PAGES}.`);
  const filled = (await extractFormFields(pdf)).filter(({ value }) => value);
  const byPage = Map.groupBy(filled, ({ pageNumber }) => pageNumber ?? 1);
  const pages: string[] = [];
  let isDrawn = false;
  for (let number = 1; number <= pdf.numPages; number++) {
    const fields = (byPage.get(number) ?? []).map(({ name, value }) => `[Form field ${name}: ${value}]`);
    const page = await pdf.getPage(number);
    pages.push([...(await pageText(page)), ...fields].join("\n"));
    isDrawn ||= number <= MAX_PAGES_SEARCHED && (await hasDrawing(page));
    page.cleanup();
  }
  return { pages, isDrawn };
}

export async function pdfText(bytes: Uint8Array): Promise<string> {
  const { pages, isDrawn } = await pagesOf(bytes).catch((error: unknown) => {
    if (error instanceof Error && error.name === "PasswordException")
      throw invalid("this PDF is encrypted with a password. A copy without one can be read.");
    throw invalid(`this PDF cannot be read: ${messageOf(error)}`);
  });
  if (pages.every((page) => page === "")) throw invalid("this PDF holds no text; it may be a scan.");
  // A picture is a stream, and a stream's description is never compressed.
  const hasPictures = /\/Subtype\s*\/Image\b/.test(Buffer.from(bytes).toString("latin1"));
  const missing = [...(hasPictures ? ["pictures"] : []), ...(isDrawn ? ["drawings, such as charts or logos"] : [])];
  return [
    missingNote(missing),
    ...pages.map(
      (page, index) => `--- PDF page ${index + 1} ---\n${page || "[This page has no text; it may be a scan.]"}`,
    ),
  ]
    .filter(Boolean)
    .join("\n\n");
}
