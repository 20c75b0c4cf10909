import type { ComponentChild, VNode } from "preact";
import { useState } from "preact/hooks";
import { IconButton } from "../ui/icon.tsx";
import { attempt } from "../ui/toasts.tsx";

const COPIED_MS = 1500;
const PROSE = /^(|text|txt|plain|plaintext|markdown|md|csv|diff|log)$/;
const HASH_COMMENTS = /^(py|python|sh|bash|zsh|shell|ruby|rb|ya?ml|toml|r|perl|dockerfile)$/;
const KEYWORDS =
  `and as async await break case class const continue def do done elif else enum export false fi fn for from
  func function if impl import in interface let match new none not null or pub return select self struct then this throw
  true try type use var where while with yield`.replace(/\s+/g, "|");
const KINDS = ["comment", "string", "number", "keyword"];

/** Comments, strings, numbers and the keywords that most languages share: enough to read by, with no grammars to ship. */
function highlight(code: string, language: string): ComponentChild[] {
  if (PROSE.test(language)) return [code];
  const comment = HASH_COMMENTS.test(language) ? "#" : language === "sql" ? "--" : "//";
  const tokens = new RegExp(
    String.raw`((?<!\S)${comment}.*)|("(?:[^"\\\n]|\\.){0,500}"|(?<!\w)'(?:[^'\\\n]|\\.){0,500}')|(\b\d[\w.]*)|(\b(?:${KEYWORDS})\b)`,
    "i",
  );
  // Splitting gives the plain text, then one piece for each group.
  return code.split(tokens).map((piece, index) => {
    const kind = KINDS[(index % (KINDS.length + 1)) - 1];
    return piece && kind ? <span class={kind}>{piece}</span> : piece;
  });
}

/** Browsers offer the clipboard only over HTTPS and on loopback. */
export function CopyButton({ text, label }: { text: string; label: string }): VNode | null {
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  };
  if (!isSecureContext) return null;
  return (
    <IconButton icon={isCopied ? "check" : "copy"} label={label} class="quiet copy" onClick={() => attempt(copy)} />
  );
}

export function CodeBlock({ code, language }: { code: string; language: string }): VNode {
  return (
    <div class="code">
      <div class="muted">
        {language}
        <CopyButton text={code} label="Copy this code" />
      </div>
      <pre tabIndex={0}>{highlight(code, language.toLowerCase())}</pre>
    </div>
  );
}
