// The file that ATHENA_MCP_CONFIG names. A broken entry is left out with its reason, and the others load.
import { readFileSync, statSync } from "node:fs";
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser/lib/esm/main.js";
import { invalid, messageOf, systemCode } from "../../base/errors.ts";
import { isRecord } from "../../base/parse.ts";
import type { Variables } from "../../config.ts";
import { type Entry, parseEntry } from "./entry.ts";
import { Expander } from "./variables.ts";

const MAX_FILE_BYTES = 4 * 1024 * 1024;

export interface ServerList {
  /** In name order. */
  entries: Entry[];
  disabled: string[];
  leftOut: Array<{ name: string; reason: string }>;
  secrets: string[];
}

function readText(path: string): string {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw invalid("it must be a file of at most 4 MiB");
  const text = new TextDecoder().decode(readFileSync(path));
  if (/[\0\ufffd]/.test(text)) throw invalid("it is not UTF-8 text; save it as UTF-8");
  return text;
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
function serversIn(text: string): Array<{ key: string; value: Node }> {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (first) {
    const lines = text.slice(0, first.offset).split(/\r\n?|\n/);
    const fault = printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    throw invalid(`it is not valid JSON: ${fault} at line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`);
  }
  const servers = root && findNodeAtLocation(root, ["mcpServers"]);
  if (!root || servers?.type !== "object") throw invalid('it must have the form {"mcpServers": {"NAME": {...}}}');
  refuseRepeats(root);
  return propertiesOf(servers);
}

export function readServerList(path: string, variables: Variables): ServerList {
  const list: ServerList = { entries: [], disabled: [], leftOut: [], secrets: [] };
  const expander = new Expander(variables);
  let servers: ReturnType<typeof serversIn>;
  try {
    servers = serversIn(readText(path));
  } catch (error) {
    const reason = systemCode(error) === "ENOENT" ? "it does not exist" : messageOf(error);
    return { ...list, leftOut: [{ name: `ATHENA_MCP_CONFIG (${path})`, reason }] };
  }
  for (const [name, written] of [...Map.groupBy(servers, ({ key }) => key)].sort(([a], [b]) => (a < b ? -1 : 1))) {
    try {
      const node = written[0]?.value;
      if (!node || written.length > 1) throw invalid("the file has two servers of this name");
      for (const object of [node, ...propertiesOf(node).map(({ value }) => value)]) refuseRepeats(object);
      const value: unknown = getNodeValue(node);
      if (isRecord(value) && (value.disabled === true || value.enabled === false)) list.disabled.push(name);
      else list.entries.push(parseEntry(name, value, expander));
    } catch (error) {
      list.leftOut.push({ name: `mcp server ${name}`, reason: messageOf(error) });
    }
  }
  return { ...list, secrets: expander.secrets };
}
