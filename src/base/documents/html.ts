// HTML as Markdown. It runs no script and loads nothing.
import { Readability } from "@mozilla/readability";
import { parseHTML } from "linkedom";
import Turndown from "turndown";
import { missingNote } from "./document.ts";
import { spellFormulas } from "./formulas.ts";
import { fillSpans } from "./spans.ts";

/** An article shorter than this share of its page is a list or a front page, which is given whole. */
const MIN_ARTICLE_SHARE = 0.25;
/** Looking for an article in a larger page takes too long. */
const MAX_ARTICLE_ELEMENTS = 30_000;
const UNREAD = "head, title, script, style, noscript, template, pre button, [hidden]";
const UNSHOWN = "svg, canvas, iframe, embed, video, audio";
/** Icons and trackers are not missed. */
const TRIMMING = 'a, button, nav, [aria-hidden="true"], [width="0"], [width="1"]';
const MAX_NAMED_EMBEDS = 5;
const MAX_ADDRESS_LENGTH = 300;
const GROUP_SIZE = 100;
const BLOCK = /^(P|H\d|TR|TABLE|UL|OL)$/;

interface Parent {
  nodeName: string;
  childNodes: Parent[];
  ownerDocument: { createElement(tag: string): Parent };
  append(child: Parent): void;
}

interface Markup {
  previousElementSibling: Markup | null;
  parentNode: Markup;
  nodeName: string;
  children: ArrayLike<unknown>;
}

function toMarkdown(html: string): string {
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

/** Turndown copies all that it has written for each further child, so a long run of them is put into groups. */
function groupChildren(parent: Parent, tag: string): void {
  const children = [...parent.childNodes];
  if (children.length <= GROUP_SIZE) return;
  let [group, size] = [parent, 0];
  for (const [index, child] of children.entries()) {
    if (index === 0 || (size >= GROUP_SIZE && BLOCK.test(child.nodeName))) {
      [group, size] = [parent.ownerDocument.createElement(tag), 0];
      parent.append(group);
    }
    group.append(child);
    size++;
  }
}

/** The whole of a document that a program has turned into plain HTML. */
export function documentMarkdown(html: string): string {
  const { document } = parseHTML(`<html><body>${html}</body></html>`);
  for (const rows of document.querySelectorAll("table, thead, tbody")) fillSpans(rows);
  for (const rows of document.querySelectorAll("table, tbody")) groupChildren(rows, "tbody");
  groupChildren(document.body, "div");
  return toMarkdown(document.body.innerHTML);
}

interface Unshown {
  localName: string;
  closest(selector: string): unknown;
  getAttribute(name: string): string | null;
}

/** An embedded page comes with its address, so that it can be fetched. */
function namesOf(elements: readonly Unshown[], base: string): string[] {
  const embeds = new Set<string>();
  return elements.flatMap((element) => {
    if (element.closest(TRIMMING)) return [];
    if (/^(svg|canvas)$/.test(element.localName)) return "drawings";
    if (/^(video|audio)$/.test(element.localName)) return "recordings";
    const address = URL.parse(element.getAttribute("src") || "about:", base)?.href ?? "";
    const isNamed = /^https?:/.test(address) && address.length <= MAX_ADDRESS_LENGTH;
    return isNamed && embeds.add(address).size <= MAX_NAMED_EMBEDS
      ? `the embedded page <${address}>`
      : "embedded pages";
  });
}

export function pageMarkdown(html: string, url: string): string {
  // linkedom supplies no element that a page leaves out, and pages may leave out <html> and <body>.
  const { document } = parseHTML(
    `<html><body>${html.replace(/<\/?(html|head|body|frameset)(\s[^>]*)?>|<!doctype[^>]*>/gi, "")}</body></html>`,
  );
  const title: string = document.querySelector("title")?.textContent.trim() ?? "";
  const base = URL.parse(document.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href ?? url;
  spellFormulas(document.body);
  for (const element of document.querySelectorAll(UNREAD)) element.remove();
  const missing = missingNote(namesOf([...document.querySelectorAll(UNSHOWN)], base));
  for (const element of document.querySelectorAll(UNSHOWN)) element.remove();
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
  const markdown = toMarkdown(article?.content && share >= MIN_ARTICLE_SHARE ? article.content : whole);
  return [title && `# ${title}`, missing, markdown || "(The page has no text without its scripts.)"]
    .filter(Boolean)
    .join("\n\n");
}
