// A model's Markdown as elements. No string ever becomes markup, and nothing here makes the browser fetch anything.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChild, cloneElement, h, isValidElement, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { CodeBlock } from "./code.tsx";

/** The lexer's worst case is quadratic, so a longer text is shown as it is. */
const MAX_CHARS = 100_000;
/** The page's own headings are above any of a reply's. */
const FIRST_HEADING = 2;
/** A longer cell is kept wide, or a table that scrolls would give each of its words a line. */
const SHORT_CELL_CHARS = 30;

/** Only an entity reaches the HTML parser, and only its text comes back. */
function decode(text: string): string {
  return text.replace(/&#?\w{1,32};/g, (entity) =>
    new DOMParser().parseFromString(`<pre>.${entity}`, "text/html").body.textContent.slice(1),
  );
}

/** An image is a link too: loading one would carry its address out with no click. */
function link(token: Tokens.Link | Tokens.Image, label: ComponentChild): ComponentChild {
  const href = token.href.replaceAll("&amp;", "&");
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return [label, ` (${href})`];
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): VNode {
  const row = (tag: string, cells: Tokens.TableCell[]): VNode => (
    <tr>
      {cells.map(({ align, text, tokens }) =>
        h(tag, { class: align, "data-long": text.length > SHORT_CELL_CHARS }, children(tokens)),
      )}
    </tr>
  );
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>{row("th", header)}</thead>
        <tbody>{rows.map((cells) => row("td", cells))}</tbody>
      </table>
    </div>
  );
}

function element(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case "paragraph":
      return <p>{children(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(6, Math.max(FIRST_HEADING, token.depth))}`, null, children(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, children(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "list":
      return token.ordered ? (
        <ol start={Number(token.start)}>{children(token.items)}</ol>
      ) : (
        <ul>{children(token.items)}</ul>
      );
    case "list_item":
      return <li class={token.task ? "task" : undefined}>{children(token.tokens)}</li>;
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled aria-label={token.checked ? "Done" : "To do"} />;
    case "table":
      return table(token);
    case "code":
      return <CodeBlock code={token.text} language={token.lang?.split(" ")[0] ?? ""} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return link(token, children(token.tokens));
    case "image":
      return link(token, `Image: ${token.text || token.href}`);
    case "html":
      return token.block ? <p class="plain">{token.raw}</p> : token.raw;
    case "text":
      return token.tokens ? children(token.tokens) : decode(token.text);
    case "escape":
      return token.text;
    case "def":
    case "space":
      return null;
  }
}

function children(tokens: readonly Token[]): ComponentChild[] {
  // oxlint-disable-next-line typescript/consistent-type-assertions -- the edge: with no extensions, the lexer makes only its own tokens
  return (tokens as MarkedToken[]).map(element);
}

/** Only for outermost blocks: `auto` does not read the text of an element that has a `dir` itself. */
function directed(block: ComponentChild): ComponentChild {
  return isValidElement(block) ? cloneElement(block, { dir: "auto" }) : block;
}

function elements(text: string): ComponentChild {
  const plain = <p class="plain">{text}</p>;
  try {
    return text.length > MAX_CHARS ? plain : children(Lexer.lex(text, { gfm: true, breaks: true })).map(directed);
  } catch {
    // Nesting deep enough to overflow the stack must not take the chat down with it.
    return plain;
  }
}

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="markdown">{elements(text)}</div>, [text]);
}
