// Field schemas that tools and routes share.
import * as v from "valibot";
import { isCalendarDate } from "./time.ts";

/** One line of text. `maxLength` is what the model is shown; the limit itself counts bytes. */
export function line(maxBytes: number): v.GenericSchema<string> {
  return v.pipe(
    v.string(),
    v.maxLength(maxBytes, `must be at most ${maxBytes} bytes`),
    v.maxBytes(maxBytes, `must be at most ${maxBytes} bytes`),
    v.check((text) => text.trim() !== "", "must not be blank"),
    v.check((text) => !/\p{Cc}/u.test(text), "must be one line with no control characters"),
  );
}

export function amount(min: number, max: number): v.GenericSchema<number> {
  const range = `must be from ${min} to ${max}`;
  return v.pipe(v.number(), v.minValue(min, range), v.maxValue(max, range));
}

export function whole(min: number, max: number): v.GenericSchema<number> {
  const range = `must be a whole number from ${min} to ${max}`;
  return v.pipe(v.number(), v.integer(range), v.minValue(min, range), v.maxValue(max, range));
}

/** A whole number that arrives as text, in a query string or a flag. */
export function wholeText(min: number, max: number): v.GenericSchema<string, number> {
  return v.pipe(v.string(), v.digits("must be a whole number"), v.transform(Number), whole(min, max));
}

export const id = v.pipe(v.number(), v.integer(), v.minValue(1, "must be 1 or more"));

export const date = v.pipe(
  v.string(),
  v.check(isCalendarDate, "must be a real calendar day, written YYYY-MM-DD"),
  v.description("YYYY-MM-DD"),
);

export function described<Schema extends v.GenericSchema>(
  schema: Schema,
  description: string,
): v.GenericSchema<v.InferInput<Schema>, v.InferOutput<Schema>> {
  return v.pipe(schema, v.description(description));
}
