// PDF to text, and HTML to Markdown. Neither runs a script or loads anything.
import { dirname, join } from "node:path";
import { invalid, messageOf } from "../errors.ts";
import { fillSpans } from "./spans.ts";

/** The folder of the tables without which Chinese, Japanese or Korean text in a font that is not embedded is lost. */
export function characterMaps(): string {
  // They are at the binary's root, and `Bun.main` is this thread's entry point.
  return Bun.isStandaloneExecutable
    ? join(Bun.main, "../../../cmaps")
    : join(dirname(Bun.resolveSync("pdfjs-dist/package.json", import.meta.dir)), "cmaps");
}

/** What was filled into a form is no part of a page's own text, so it follows that. */
async function pdfPages(bytes: Uint8Array): Promise<string[]> {
  const { extractFormFields, extractText, getDocumentProxy } = await import("unpdf");
  const pdf = await getDocumentProxy(new Uint8Array(bytes), {
    verbosity: 0,
    cMapUrl: `${characterMaps()}/`,
    cMapPacked: true,
    // Or else unpdf looks for fonts in pdfjs-dist, which the binary lacks and text does not need.
    useSystemFonts: true,
    standardFontDataUrl: undefined,
  });
  const { text } = await extractText(pdf);
  const filled = (await extractFormFields(pdf)).filter(({ value }) => value);
  const byPage = Map.groupBy(filled, ({ pageNumber }) => pageNumber ?? 1);
  return text.map((page, index) =>
    [page, ...(byPage.get(index + 1) ?? []).map(({ name, value }) => `[Form field ${name}: ${value}]`)].join("\n"),
  );
}

export async function pdfText(bytes: Uint8Array): Promise<string> {
  const pages = await pdfPages(bytes).catch((error: unknown) => {
    throw invalid(`this PDF cannot be read: ${messageOf(error)}`);
  });
  if (pages.every((page) => page.trim() === "")) throw invalid("this PDF holds no text; it may be a scan.");
  return pages.map((page, index) => `--- PDF page ${index + 1} ---\n${page}`).join("\n\n");
}

/** An article shorter than this share of its page is a list or a front page, which is given whole. */
const MIN_ARTICLE_SHARE = 0.25;
/** Looking for an article in a larger page takes too long. */
const MAX_ARTICLE_ELEMENTS = 30_000;
const UNREAD = "head, title, script, style, noscript, template, svg, iframe, pre button, [hidden]";

interface Markup {
  previousElementSibling: Markup | null;
  parentNode: Markup;
  nodeName: string;
  children: ArrayLike<unknown>;
}

async function toMarkdown(html: string): Promise<string> {
  const { default: Turndown } = await import("turndown");
  const turndown = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  turndown.escape = (text) => text;
  // Without these marks 10<sup>3</sup> would read as 103, and an old price would run into the new one.
  turndown.addRule("marked", {
    filter: (node: Markup) => /^(SUP|SUB|DEL|S|STRIKE)$/.test(node.nodeName),
    replacement(content, node: Markup) {
      const tag = node.nodeName.toLowerCase();
      return content && `<${tag}>${content}</${tag}>`;
    },
  });
  turndown.addRule("cell", {
    filter: ["th", "td"],
    replacement: (content) =>
      ` ${content
        .trim()
        .replace(/\s*\n\s*/g, " ")
        .replaceAll("|", "\\|")} |`,
  });
  turndown.addRule("row", {
    filter: "tr",
    replacement(content, row: Markup) {
      const above = row.previousElementSibling ?? row.parentNode.previousElementSibling;
      const isFirst = !above || above.nodeName === "CAPTION" || above.nodeName === "COLGROUP";
      return `\n|${content}\n${isFirst ? `|${" --- |".repeat(row.children.length)}\n` : ""}`;
    },
  });
  turndown.addRule("rows", { filter: ["thead", "tbody", "tfoot"], replacement: (content) => content });
  return turndown.turndown(html);
}

export async function pageMarkdown(html: string, url: string): Promise<string> {
  const [{ parseHTML }, { Readability }] = await Promise.all([import("linkedom"), import("@mozilla/readability")]);
  // linkedom supplies no element that a page leaves out, and pages may leave out <html> and <body>.
  const { document } = parseHTML(
    `<html><body>${html.replace(/<\/?(html|head|body|frameset)(\s[^>]*)?>|<!doctype[^>]*>/gi, "")}</body></html>`,
  );
  const title: string = document.querySelector("title")?.textContent.trim() ?? "";
  const base = URL.parse(document.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href ?? url;
  for (const element of document.querySelectorAll(UNREAD)) element.remove();
  for (const frame of document.querySelectorAll("frame[src]")) {
    const link = document.createElement("a");
    link.setAttribute("href", frame.getAttribute("src"));
    link.textContent = "Frame";
    frame.replaceWith(link);
  }
  for (const element of document.querySelectorAll("a[href], img")) {
    const attribute = element.localName === "a" ? "href" : "src";
    const target = URL.parse(element.getAttribute(attribute) || "about:", base);
    if (target && /^(https?|mailto|tel):$/.test(target.protocol)) element.setAttribute(attribute, target.href);
    else element.removeAttribute(attribute);
  }
  for (const rows of document.querySelectorAll("table, thead, tbody, tfoot")) fillSpans(rows);
  // Turndown keeps a listing's lines only if they are newlines in a <code> that comes first.
  for (const listing of document.querySelectorAll("pre")) {
    const code = listing.querySelector("code");
    if (!code) continue;
    for (const lineBreak of listing.querySelectorAll("br")) lineBreak.replaceWith("\n");
    for (const part of listing.querySelectorAll("code")) if (part.nextSibling?.localName === "code") part.append("\n");
    code.textContent = listing.textContent;
    listing.replaceChildren(code);
  }
  const whole: string = document.body.innerHTML;
  const length: number = document.body.textContent.replace(/\s+/g, "").length;
  const article =
    document.querySelectorAll("*").length <= MAX_ARTICLE_ELEMENTS ? new Readability(document).parse() : null;
  const share = (article?.textContent?.replace(/\s+/g, "").length ?? 0) / length;
  const markdown = await toMarkdown(article?.content && share >= MIN_ARTICLE_SHARE ? article.content : whole);
  return [title && `# ${title}`, markdown || "(The page has no text without its scripts.)"]
    .filter(Boolean)
    .join("\n\n");
}
