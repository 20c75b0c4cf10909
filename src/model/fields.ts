// The fields that providers' answers have in common.
import * as v from "valibot";

/** A value of any other shape counts as absent. */
export const lenient = <Schema extends v.GenericSchema>(schema: Schema) => v.fallback(v.optional(schema), undefined);

export const optionalText = lenient(v.string());
export const Amount = v.pipe(v.number(), v.minValue(0), v.finite());
export const TokenCount = v.nullish(v.pipe(Amount, v.transform(Math.round)));
/** The dollars that a gateway adds to a report of usage. */
export const Cost = v.fallback(v.nullish(Amount), undefined);

/** A part of a reply that is passed over, such as that of a tool which the server runs itself. */
export const otherThan = (...known: string[]) =>
  v.pipe(
    v.object({ type: v.pipe(v.string(), v.notValues(known)) }),
    v.transform(() => ({ type: "other" as const })),
  );
