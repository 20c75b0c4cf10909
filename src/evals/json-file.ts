import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { type ParseError, parseTree } from "jsonc-parser/lib/esm/main.js";
import type * as v from "valibot";
import { invalid, messageOf, notFound, systemCode } from "../base/errors.ts";
import { parse } from "../base/parse.ts";

export async function readText(path: string): Promise<string> {
  try {
    return await Bun.file(path).text();
  } catch (error) {
    if (systemCode(error) === "ENOENT") throw notFound(`there is no file ${path}`);
    throw invalid(`${path}: ${messageOf(error)}`);
  }
}

/** `JSON.parse` does not say where it gave up. */
function faultyLine(text: string): string {
  const faults: ParseError[] = [];
  parseTree(text, faults, { disallowComments: true });
  return faults[0] && text.includes("\n") ? `, line ${text.slice(0, faults[0].offset).split("\n").length}` : "";
}

/** An error begins with `where`, and names the field at fault. */
export function parseJsonAs<Value>(schema: v.GenericSchema<unknown, Value>, text: string, where: string): Value {
  try {
    return parse(schema, JSON.parse(text));
  } catch (error) {
    throw invalid(`${where}${error instanceof SyntaxError ? faultyLine(text) : ""}: ${messageOf(error)}`);
  }
}

export async function writeJson(path: string, value: unknown, mode?: number): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, `${JSON.stringify(value, null, 2)}\n`, { mode });
}
