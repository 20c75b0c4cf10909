// Reduces any JSON Schema to a form with no references, no intersections and one type for each node.
import { isRecord } from "../../base/parse.ts";

const TYPES = ["object", "array", "string", "integer", "number", "boolean"] as const;
/** References can multiply, so a schema is cut off at this size. */
const MAX_NODES = 1000;
const MAX_DEPTH = 16;
const NOTE =
  /^(description|default|enum|format|pattern|(exclusiveM|m)(in|ax)imum|(min|max)(Length|Items)|multipleOf|uniqueItems)$/;

export interface Shape {
  /** With neither a type nor choices, any value will do. */
  type?: (typeof TYPES)[number];
  /** Two or more, each of a different type. */
  choices?: Shape[];
  nullable?: boolean;
  fields?: Map<string, Shape>;
  required?: string[];
  /** An array's items, or the values of an object's further keys. */
  items?: Shape;
  /** Keywords that need no repair. */
  notes: Record<string, unknown>;
}

const ANY: Shape = { notes: {} };
const NULL: Shape = { nullable: true, notes: {} };

export function typeOfValue(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function mergedFields(shapes: readonly Shape[], merge: (same: Shape[]) => Shape): Map<string, Shape> {
  const byName = Map.groupBy(
    shapes.flatMap(({ fields = [] }) => [...fields]),
    ([name]) => name,
  );
  return new Map([...byName].map(([name, same]) => [name, merge(same.map(([, shape]) => shape))]));
}

function mergedItems(shapes: readonly Shape[], merge: (same: Shape[]) => Shape): Shape | undefined {
  const items = shapes.flatMap((shape) => shape.items ?? []);
  return items.length > 0 ? merge(items) : undefined;
}

/** A value must fit all of these. The first one's notes win. */
function all(shapes: readonly Shape[]): Shape {
  if (shapes.length <= 1) return shapes[0] ?? ANY;
  const type = shapes.find((shape) => shape.type)?.type;
  const narrowed = shapes.map((shape) => shape.choices?.find((choice) => choice.type === type) ?? shape);
  const typed = shapes.filter((shape) => shape.type ?? shape.choices);
  return {
    type,
    choices: type ? undefined : typed[0]?.choices,
    nullable: typed.length > 0 && typed.every(({ nullable }) => nullable),
    fields: mergedFields(narrowed, all),
    required: narrowed.flatMap(({ required = [] }) => required),
    items: mergedItems(narrowed, all),
    notes: Object.assign({}, ...narrowed.map(({ notes }) => notes).reverse()),
  };
}

/** One shape that takes whatever any of these takes, all of which have the same type. */
function widened(shapes: readonly Shape[]): Shape {
  const [first = ANY, ...others] = shapes;
  if (others.length === 0) return first;
  const shared = Object.entries(first.notes).filter(
    ([key, value]) => key === "description" || others.every(({ notes }) => Bun.deepEquals(notes[key], value)),
  );
  const values = shapes.every(({ notes }) => notes.enum) && [
    ...new Set(shapes.flatMap(({ notes }) => listOf(notes.enum))),
  ];
  return {
    type: first.type,
    fields: mergedFields(shapes, either),
    required: first.required?.filter((name) => others.every(({ required }) => required?.includes(name))),
    items: mergedItems(shapes, either),
    notes: { ...Object.fromEntries(shared), ...(values && { enum: values }) },
  };
}

function either(shapes: readonly Shape[]): Shape {
  const flat = shapes.filter((shape) => shape !== NULL).flatMap((shape) => shape.choices ?? shape);
  const byType = Map.groupBy(flat, ({ type }) => type);
  const choices = [...byType.values()].map(widened);
  const nullable = shapes.some((shape) => shape.nullable);
  if (choices.length === 1) return { ...(choices[0] ?? ANY), nullable };
  return choices.length === 0 || byType.has(undefined) ? { ...ANY, nullable } : { choices, nullable, notes: {} };
}

function typesOf(node: Record<string, unknown>, values: readonly unknown[]): unknown[] {
  if (node.type !== undefined) return [node.type].flat().map((type) => typeof type === "string" && type.toLowerCase());
  if (values.length > 0) return [...new Set(values.map(typeOfValue))];
  return [node.properties ? "object" : (node.items ?? node.prefixItems) ? "array" : undefined];
}

function pointedAt(root: unknown, ref: string): unknown {
  if (!/^#(\/|$)/.test(ref)) return undefined;
  const steps = ref
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const child = (node: unknown, step: string): unknown =>
    Object.entries(node ?? {}).find(([key]) => key === step || encodeURIComponent(key.toWellFormed()) === step)?.[1];
  return steps.reduce(child, root);
}

export function shapeOf(root: unknown): Shape {
  let budget = MAX_NODES;

  /** `above` holds the nodes that lead here. Where a schema refers back to one, only the type is kept. */
  const visit = (node: unknown, above: readonly unknown[]): Shape => {
    if (!isRecord(node)) return ANY;
    if (node.type === "null") return NULL;
    if (budget-- <= 0 || above.includes(node) || above.length > MAX_DEPTH)
      return { type: TYPES.find((type) => type === node.type), notes: {} };
    const inner = (child: unknown): Shape => visit(child, [...above, node]);
    const values = "const" in node ? [node.const] : listOf(node.enum);
    const notes = Object.fromEntries(Object.entries(node).filter(([key, value]) => NOTE.test(key) && value !== null));
    const ofType = (written: unknown): Shape => {
      if (written === "null") return NULL;
      const type = TYPES.find((known) => known === written);
      const allowed = values.filter((value) => typeOfValue(value) === (type === "integer" ? "number" : type));
      const { enum: _, ...rest } = notes;
      const shape: Shape = { type, notes: allowed.length > 0 ? { ...rest, enum: allowed } : rest };
      if (type === "array") {
        const listed = [...listOf(node.prefixItems), node.items].flat().filter(isRecord);
        return { ...shape, items: listed.length > 0 ? either(listed.map(inner)) : undefined };
      }
      const properties = Object.entries(type === "object" && isRecord(node.properties) ? node.properties : {});
      return {
        ...shape,
        fields: new Map(properties.flatMap(([name, child]) => (child === false ? [] : [[name, inner(child)]]))),
        required: listOf(node.required).map(String),
        items: type === "object" && isRecord(node.additionalProperties) ? inner(node.additionalProperties) : undefined,
      };
    };
    const own = either(typesOf(node, values).map(ofType));
    const unions = [node.anyOf, node.oneOf].map(listOf).filter((branches) => branches.length > 0);
    return all([
      { ...own, nullable: own.nullable || node.nullable === true },
      ...(typeof node.$ref === "string" ? [inner(pointedAt(root, node.$ref))] : []),
      ...listOf(node.allOf).map(inner),
      ...unions.map((branches) => either(branches.map(inner))),
    ]);
  };

  return all([{ type: "object", notes: {} }, visit(root, [])]);
}
