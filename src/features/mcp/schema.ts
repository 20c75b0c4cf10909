// A tool's schema as every provider takes it, and the way back from the model's arguments to what the server expects.
import { isRecord, tryJson } from "../../base/parse.ts";
import { head } from "../../base/text.ts";
import { unusedName } from "./names.ts";
import { type Shape, shapeOf, typeOfValue } from "./shape.ts";

const MAX_DESCRIPTION_BYTES = 2048;
const AS_JSON = "Any JSON value, written as JSON text.";

interface Repaired {
  schema: Record<string, unknown>;
  restore(value: unknown): unknown;
}

function notesOf({ notes }: Shape, addition?: string): Record<string, unknown> {
  const written = typeof notes.description === "string" ? head(notes.description, MAX_DESCRIPTION_BYTES) : "";
  const { format, ...rest } = notes;
  // Gemini refuses most formats, and the old form of an exclusive bound is no longer JSON Schema.
  const kept = Object.entries(rest).filter(([key, value]) => !key.startsWith("exclusive") || typeof value === "number");
  const description = [written, typeof format === "string" && `Format: ${format}.`, addition].filter(Boolean).join(" ");
  return { ...Object.fromEntries(kept), description: description || undefined };
}

/** Some providers want a type on every node, so a value that may have several travels as text. */
function asText(shape: Shape): Repaired {
  const options = shape.choices && JSON.stringify(shape.choices.map((choice) => repair(choice).schema));
  const hint = options ? `JSON text of one of: ${head(options, MAX_DESCRIPTION_BYTES)}` : AS_JSON;
  const restoreChoice = shape.choices ? repairChoices(shape, shape.choices).restore : (value: unknown) => value;
  return {
    schema: { type: "string", description: notesOf(shape, hint).description },
    restore(value) {
      const decoded = typeof value === "string" ? tryJson(value) : undefined;
      return restoreChoice(decoded === undefined ? value : decoded);
    },
  };
}

function repairChoices(shape: Shape, choices: readonly Shape[]): Repaired {
  const repaired = choices.map(repair);
  return {
    schema: { description: notesOf(shape).description, anyOf: repaired.map(({ schema }) => schema) },
    restore: (value) => repaired.find(({ schema }) => schema.type === typeOfValue(value))?.restore(value) ?? value,
  };
}

function repairArray(shape: Shape): Repaired {
  const items = shape.items?.type ? repair(shape.items) : asText(shape.items ?? { notes: {} });
  return {
    schema: { type: "array", ...notesOf(shape), items: items.schema },
    restore: (value) => (Array.isArray(value) ? value.map((item) => items.restore(item)) : value),
  };
}

function repairObject(shape: Shape): Repaired {
  const written = [...(shape.fields ?? [])];
  const taken = new Set(written.map(([name]) => name));
  const fields = written.map(([name, field]) => {
    const shown = /^[\w.-]{1,64}$/.test(name) ? name : unusedName(name.replace(/[^\w.-]+/g, "_"), taken);
    const isRequired = shape.required?.includes(name) ?? false;
    // The model cannot be offered null, so leaving the field out stands for it.
    return { name, shown, isRequired, nullIfAbsent: isRequired && field.nullable === true, ...repair(field) };
  });
  const required = fields.filter((field) => field.isRequired && !field.nullIfAbsent).map(({ shown }) => shown);
  const further = shape.items?.type && repair(shape.items);
  return {
    schema: {
      type: "object",
      ...notesOf(shape),
      properties: Object.fromEntries(fields.map(({ shown, schema }) => [shown, schema])),
      required: required.length > 0 ? required : undefined,
      additionalProperties: further?.schema,
    },
    restore(value) {
      if (!isRecord(value)) return value;
      const nulls = fields.filter(({ nullIfAbsent }) => nullIfAbsent).map(({ name }) => [name, null]);
      const given = Object.entries(value).map(([key, inner]) => {
        const field = fields.find(({ shown }) => shown === key);
        const known = field ?? further;
        return [field?.name ?? key, known ? known.restore(inner) : inner];
      });
      return Object.fromEntries([...nulls, ...given]);
    },
  };
}

function repair(shape: Shape): Repaired {
  if (shape.type === "object") return repairObject(shape);
  if (shape.type === "array") return repairArray(shape);
  if (shape.type) return { schema: { type: shape.type, ...notesOf(shape) }, restore: (value) => value };
  return shape.choices ? repairChoices(shape, shape.choices) : asText(shape);
}

export function repairSchema(schema: unknown): Repaired {
  const shape = shapeOf(schema);
  return repairObject({ ...shape, notes: { description: shape.notes.description } });
}
