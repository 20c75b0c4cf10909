// Mends the slips in a call's arguments that can mean only one thing. What it cannot mend it leaves for the schema to refuse.
import { isRecord, tryJson } from "../../base/parse.ts";
import type { Tool } from "./tool.ts";

/** A node of a JSON Schema. Another program may have written it, so nothing in it is taken on trust. */
type Shape = Record<string, unknown>;

function shapeOf(node: unknown): Shape {
  return isRecord(node) ? node : {};
}

function listOf(node: unknown): unknown[] {
  return Array.isArray(node) ? node : [];
}

function fieldOf({ properties }: Shape, name: string): Shape | undefined {
  return isRecord(properties) && Object.hasOwn(properties, name) ? shapeOf(properties[name]) : undefined;
}

function isAboveZero(bound: unknown): boolean {
  return typeof bound === "number" && bound > 0;
}

/** Whether the schema leaves room for this 0, "" or []. */
function admits(shape: Shape, blank: unknown): boolean {
  if (shape.enum) return listOf(shape.enum).includes(blank);
  if (shape.anyOf) return listOf(shape.anyOf).some((choice) => admits(shapeOf(choice), blank));
  if (blank === 0) {
    const isExcluded =
      isAboveZero(shape.minimum) || shape.exclusiveMinimum === 0 || isAboveZero(shape.exclusiveMinimum);
    return !isExcluded && [undefined, "number", "integer"].some((type) => type === shape.type);
  }
  if (typeof blank === "string") return shape.type === "string" && !isAboveZero(shape.minLength) && !shape.pattern;
  return blank === null || (!isAboveZero(shape.minItems) && shape.type === (isRecord(blank) ? "object" : "array"));
}

function isBlank(shape: Shape, value: unknown): boolean {
  if (Array.isArray(value)) return value.every((item) => item === "");
  if (isRecord(value)) return Object.entries(value).every(([key, inner]) => isBlank(fieldOf(shape, key) ?? {}, inner));
  return value === null || value === "" || (value === 0 && !admits(shape, 0));
}

/** Fields that belong in the one object that is missing go into it. */
function nested(shape: Shape, value: Shape): Shape {
  const [missing, ...others] = listOf(shape.required).filter((name) => !Object.hasOwn(value, String(name)));
  if (typeof missing !== "string" || others.length > 0) return value;
  const { known = [], stray = [] } = Object.groupBy(Object.entries(value), ([key]) =>
    fieldOf(shape, key) ? "known" : "stray",
  );
  const belong = stray.length > 0 && stray.every(([key]) => fieldOf(fieldOf(shape, missing) ?? {}, key));
  return belong ? Object.fromEntries([...known, [missing, Object.fromEntries(stray)]]) : value;
}

function mendObject(shape: Shape, value: Shape, mayClear: boolean): Shape {
  const fields = Object.entries(nested(shape, value)).map(([key, given]) => {
    const field = fieldOf(shape, key);
    const mended = mend(field ?? shapeOf(shape.additionalProperties), given, mayClear);
    const isOptional = field !== undefined && !listOf(shape.required).includes(key);
    const meansNone = field?.minItems === 0 && Array.isArray(mended);
    return { key, field, mended, isUnfilled: isOptional && !meansNone && isBlank(field, mended) };
  });
  const fillsEveryField =
    fields.filter(({ isUnfilled }) => isUnfilled).length > 1 &&
    Object.keys(shapeOf(shape.properties)).every((key) => Object.hasOwn(value, key));
  const kept = fields.filter(
    ({ field = {}, mended, isUnfilled }) => !isUnfilled || (mayClear && !fillsEveryField && admits(field, mended)),
  );
  return Object.fromEntries(kept.map(({ key, mended }) => [key, mended]));
}

function mendList(shape: Shape, value: unknown, mayClear: boolean): unknown {
  if (value === null || value === "" || value === 0) return value;
  const items = typeof value === "string" && /^\s*\[/.test(value) ? tryJson(value) : [value].flat();
  return Array.isArray(items) ? items.map((item) => mend(shapeOf(shape.items), item, mayClear)) : value;
}

function mendText(shape: Shape, value: unknown): unknown {
  // A 0 may be a filler, and is never made into text that would pass for a value.
  if (value !== 0 && Number.isSafeInteger(value)) return String(value);
  if (typeof value !== "string") return value;
  const choices = listOf(shape.enum).filter((choice) => String(choice).toLowerCase() === value.trim().toLowerCase());
  return choices.length === 1 ? choices[0] : value;
}

function mend(shape: Shape, value: unknown, mayClear: boolean): unknown {
  if (shape.type === "array") return mendList(shape, value, mayClear);
  if (shape.type === "string") return mendText(shape, value);
  const read = typeof value === "string" ? tryJson(value) : value;
  if (shape.type === "object") return isRecord(read) ? mendObject(shape, read, mayClear) : value;
  if (shape.type === "boolean") return typeof read === "boolean" ? read : value;
  // A longer number would lose digits.
  const isNumber = typeof read === "number" && Math.abs(read) <= Number.MAX_SAFE_INTEGER;
  return isNumber && (shape.type === "number" || shape.type === "integer") ? read : value;
}

/**
 * A blank in an optional field counts as left out, and so does a 0 that the schema does not allow. In another program a
 * blank may clear what is stored, so there it stays, unless the model has plainly put something in every field.
 * A list whose schema says `minItems: 0` means something when it is empty, and always stays.
 */
export function mendArguments(tool: Tool, given: unknown): unknown {
  return mend(shapeOf(tool.spec().parameters), given, tool.foreignSchema !== undefined && tool.effect !== "read");
}
