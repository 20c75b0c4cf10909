// Adds a server to the file or takes one out, and leaves the rest as its owner wrote it, comments included.
import { existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { applyEdits, createScanner, type Edit, getNodePath, modify, type Node } from "jsonc-parser/lib/esm/main.js";
import { invalid, messageOf, notFound } from "../../base/errors.ts";
import { moveDurably } from "../../base/files.ts";
import type { Variables } from "../../config.ts";
import { type Layout, layoutOf, readText, serverListOf } from "./config-file.ts";

function open(path: string): Layout & { text: string } {
  try {
    const text = existsSync(path) ? readText(path) : "";
    return { ...layoutOf(text), text };
  } catch (error) {
    throw invalid(`${path} was not changed: ${messageOf(error)}`);
  }
}

/** A running Athena sees the old file or the new one, never half. A new one may hold keys, so it is private. */
function save(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const [file, mode] = existsSync(path) ? [realpathSync(path), statSync(path).mode] : [path, 0o600];
  const partial = `${file}.${process.pid}.partial`;
  writeFileSync(partial, text, { mode });
  moveDurably(partial, file);
}

/** Refuses an entry that would not load. */
export function addServer(path: string, name: string, entry: unknown, variables: Variables): void {
  const { text, servers, lists } = open(path);
  if (servers.some(({ key }) => key === name))
    throw invalid(`there is already a server named ${name}; remove it first, or choose another name`);
  const list = lists[0] ? getNodePath(lists[0]) : ["mcpServers"];
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length, insertFinalNewline: true };
  // At the end, it would come between the last server and the comment beside it.
  const edited = applyEdits(
    text,
    modify(text, [...list, name], entry, { formattingOptions, getInsertionIndex: () => 0 }),
  );
  const fault = serverListOf(edited, path, variables).leftOut.find((left) => left.name === `mcp server ${name}`);
  if (fault) throw invalid(`${name} was not added: ${fault.reason}`);
  save(path, edited);
}

function commaAfter(text: string, node: Node | undefined): Edit | undefined {
  if (!node) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(node.offset + node.length);
  scanner.scan();
  const offset = scanner.getTokenOffset();
  return text[offset] === "," ? { offset, length: 1, content: "" } : undefined;
}

/** The library's own removal takes the neighbours' comments with it. */
function without(text: string, name: string): string {
  const property = layoutOf(text).servers.find(({ key }) => key === name)?.value.parent;
  if (!property) return text;
  const siblings = property.parent?.children ?? [];
  const comma = commaAfter(text, property) ?? commaAfter(text, siblings[siblings.indexOf(property) - 1]);
  const end = property.offset + property.length;
  // Its line goes too, unless something stays on it that would then join the line above.
  const isAlone = /^,?[ \t]*[\r\n]/.test(text.slice(end));
  const offset = isAlone ? text.slice(0, property.offset).trimEnd().length : property.offset;
  const cut = { offset, length: end - offset, content: "" };
  return without(applyEdits(text, comma ? [cut, comma] : [cut]), name);
}

export function removeServer(path: string, name: string): void {
  const { text, servers } = open(path);
  const names = servers.map(({ key }) => key);
  if (!names.includes(name))
    throw notFound(`there is no server named ${name}; there are: ${names.join(", ") || "none"}`);
  save(path, without(text, name));
}
