// What a reader sees of Discord's Markdown, according to someone else's parser of it.
import { parse } from "discord-markdown-parser";

const STYLES = { strong: "bold", em: "italic", strikethrough: "strikethrough", blockQuote: "blockquote" };
const CODE = { inlineCode: "code", codeBlock: "pre" };

function* pieces(nodes, styles) {
  for (const { type, content, target, name } of nodes) {
    if (type === "br" || type === "newline") yield { text: "\n", styles };
    else if (type === "text") yield { text: content, styles };
    else if (type === "twemoji") yield { text: name, styles };
    else if (type in CODE) yield { text: content, styles: [...styles, CODE[type]] };
    else if (type in STYLES) yield* pieces(content, [...styles, STYLES[type]]);
    else if (type === "link") yield* pieces(content, [...styles, `link ${target}`]);
    else if (type === "autolink") yield* pieces(content, styles);
    else throw new Error(`Discord would show a ${type}`);
  }
}

/** Stretches of text, each with its styles. */
export function shown(content) {
  return [...pieces(parse(content, "extended"), [])].map(({ text, styles }) => ({
    text: text.replaceAll("\u200b", ""),
    styles,
  }));
}

export function shownText(content) {
  return shown(content)
    .map(({ text }) => text)
    .join("");
}
