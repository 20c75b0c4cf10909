import * as v from "valibot";

/** Stored after OpenRouter's `reasoning_details`: the fields that other servers want back on a reply and on each of its calls. */
export const Echo = v.object({
  type: v.literal("echo"),
  reasoning_content: v.optional(v.string()),
  extra_content: v.array(v.nullable(v.looseObject({}))),
});
export type Echo = v.InferOutput<typeof Echo>;
