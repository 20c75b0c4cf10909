// The fields that providers' answers have in common.
import * as v from "valibot";

type Lenient<Value> = v.OptionalSchema<v.GenericSchema<unknown, Value>, undefined>;

/** A value of any other shape counts as absent. */
export function lenient<Value>(schema: v.GenericSchema<unknown, Value>): Lenient<Value> {
  return v.fallback(v.optional(schema), undefined);
}

export const optionalText = lenient(v.string());
export const Amount = v.pipe(v.number(), v.minValue(0), v.finite());
export const TokenCount = v.nullish(v.pipe(Amount, v.transform(Math.round)));
/** The dollars that a gateway adds to a report of usage. */
export const Cost = v.fallback(v.nullish(Amount), undefined);

/** A part of a reply that is passed over, such as that of a tool which the server runs itself. */
export function otherThan(...known: string[]): v.GenericSchema<unknown, { type: "other" }> {
  return v.pipe(
    v.object({ type: v.pipe(v.string(), v.notValues(known)) }),
    v.transform(() => ({ type: "other" as const })),
  );
}
