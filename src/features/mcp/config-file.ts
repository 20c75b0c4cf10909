// The file of servers, as any of several programs writes it. A broken entry is left out with its reason, and the others load.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser/lib/esm/main.js";
import * as v from "valibot";
import { invalid, messageOf } from "../../base/errors.ts";
import { isRecord } from "../../base/parse.ts";
import type { Variables } from "../../config.ts";
import { type Entry, parseEntry } from "./entry.ts";
import { Expander } from "./variables.ts";

const MAX_FILE_BYTES = 4 * 1024 * 1024;
/** Where each program keeps its servers: most of them, VS Code's mcp.json, and its settings.json. */
const LISTS = [["mcpServers"], ["servers"], ["mcp", "servers"]];
const ADDRESS_FIELD = /^(command|url|serverUrl|httpUrl)$/;

const Inputs = v.fallback(
  v.array(v.object({ id: v.string(), default: v.fallback(v.optional(v.string()), undefined) })),
  [],
);
/** Gemini switches servers off by name. */
const Switches = v.fallback(
  v.object({ allowed: v.optional(v.array(v.string())), excluded: v.optional(v.array(v.string())) }),
  {},
);

export interface ServerList {
  /** In name order. */
  entries: Entry[];
  disabled: string[];
  leftOut: Array<{ name: string; reason: string }>;
  secrets: string[];
  /** The variables that its entries ask for. */
  variables: string[];
  /** The file itself could not be read, so it says nothing of any server. */
  isBroken: boolean;
}

export interface Layout {
  root: Node | undefined;
  /** The objects whose properties are servers. */
  lists: Node[];
  servers: Array<{ key: string; value: Node }>;
}

const NO_SERVERS: ServerList = { entries: [], disabled: [], leftOut: [], secrets: [], variables: [], isBroken: false };

export function readText(path: string): string {
  if (!existsSync(path)) throw invalid("it does not exist");
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw invalid("it must be a file of at most 4 MiB");
  const text = new TextDecoder().decode(readFileSync(path));
  if (/[\0\ufffd]/.test(text)) throw invalid("it is not UTF-8 text; save it as UTF-8");
  // Many READMEs show a property with no braces around it.
  return /^\s*"/.test(text) ? `{${text}\n}` : text;
}

function propertiesOf(node: Node): Array<{ key: string; value: Node }> {
  if (node.type !== "object") return [];
  return (node.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [{ key: String(key.value), value }] : [],
  );
}

/** Plain JSON would silently keep the last of the two. */
function refuseRepeats(node: Node): void {
  const keys = propertiesOf(node).map(({ key }) => key);
  const repeated = keys.find((key, index) => keys.indexOf(key) < index);
  if (repeated !== undefined) throw invalid(`it has ${repeated} twice`);
}

/** Comments and trailing commas are allowed. */
export function layoutOf(text: string): Layout {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const lines = text.slice(0, first.offset).split(/\r\n?|\n/);
    const fault = printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    throw invalid(`it is not valid JSON: ${fault} at line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`);
  }
  if (!root) return { root, lists: [], servers: [] };
  refuseRepeats(root);
  const named = LISTS.flatMap((place) => findNodeAtLocation(root, place) ?? []);
  // A Claude Code plugin lists its servers with nothing around them.
  const isBare = propertiesOf(root).some(({ value }) => propertiesOf(value).some(({ key }) => ADDRESS_FIELD.test(key)));
  const lists = named.length === 0 && isBare ? [root] : named;
  if ([root, ...lists].some(({ type }) => type !== "object") || (lists.length === 0 && root.children?.length))
    throw invalid('it must have the form {"mcpServers": {"NAME": {...}}}');
  return { root, lists, servers: lists.flatMap(propertiesOf) };
}

/** `path` is where the text is kept, which `${workspaceFolder}` goes by. */
export function serverListOf(text: string, path: string, variables: Variables): ServerList {
  const { root, servers } = layoutOf(text);
  const at = (...place: string[]): unknown => {
    const node = root && findNodeAtLocation(root, place);
    return node && getNodeValue(node);
  };
  const inputs = v.parse(Inputs, at("inputs") ?? at("mcp", "inputs"));
  const { allowed, excluded } = v.parse(Switches, at("mcp"));
  const expander = new Expander(variables, {
    folder: dirname(resolve(path)).replace(/\/\.(vscode|cursor|gemini)$/, ""),
    defaults: new Map(inputs.map((input) => [input.id, input.default])),
  });
  const list = structuredClone(NO_SERVERS);
  for (const [name, written] of [...Map.groupBy(servers, ({ key }) => key)].sort(([a], [b]) => (a < b ? -1 : 1))) {
    try {
      const node = written[0]?.value;
      if (!node || written.length > 1) throw invalid("the file has two servers of this name");
      for (const object of [node, ...propertiesOf(node).map(({ value }) => value)]) refuseRepeats(object);
      const value: unknown = getNodeValue(node);
      const isOff = isRecord(value) && (value.disabled === true || value.enabled === false);
      if (isOff || excluded?.includes(name) || allowed?.includes(name) === false) list.disabled.push(name);
      else list.entries.push(parseEntry(name, value, expander));
    } catch (error) {
      list.leftOut.push({ name: `mcp server ${name}`, reason: messageOf(error) });
    }
  }
  return { ...list, secrets: expander.secrets, variables: [...expander.names] };
}

/** The file need not exist, unless a setting names it. */
export function readServerList(path: string, variables: Variables): ServerList {
  if (!variables.ATHENA_MCP_CONFIG && !existsSync(path)) return NO_SERVERS;
  try {
    return serverListOf(readText(path), path, variables);
  } catch (error) {
    return {
      ...NO_SERVERS,
      isBroken: existsSync(path),
      leftOut: [{ name: `MCP file (${path})`, reason: messageOf(error) }],
    };
  }
}
