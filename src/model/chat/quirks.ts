// How servers that call themselves OpenAI-compatible differ, each with the words by which one shows it.
import type { WireRequest } from "../protocol.ts";

const SIGNS = {
  /** It wants that name for the cap. Ollama knows only `max_tokens`, so that is tried first. */
  max_completion_tokens: /max_completion_tokens/,
  no_stream_options: /stream_options/,
  no_strict: /\bstrict\b/,
  /** A call's id is nine letters and digits. */
  short_ids: /tool[ _]call[ _]id|tool_calls\[\d+\]\.id/i,
  /** Each call needs a signature, also one that another model made. */
  signed_calls: /missing.*thought_signature/i,
  /** Each reply with calls needs `reasoning_content`, also one that another model wrote. */
  reasoned_calls: /reasoning_content.*(must be|missing)|missing.*reasoning_content/i,
  /** It sends `reasoning_content`, and refuses to be sent it. */
  no_reasoning_content: /reasoning_content/,
  /** Its thinking cannot be turned off, so it is set low. */
  always_thinks: /reasoning|thinking/i,
  no_effort: /reasoning[_. ]effort|thinking/i,
};

/** With `thinking_switch`, which only an address tells, a field of its own turns thinking off. */
export type Quirk = keyof typeof SIGNS | "thinking_switch";

export function hasQuirk({ quirks }: WireRequest, quirk: Quirk): boolean {
  return quirks.includes(quirk);
}

export function quirksIn(words: string, { effort }: WireRequest): string[] {
  const applies = (quirk: string): boolean =>
    (quirk !== "always_thinks" || effort === "off") && (quirk !== "no_effort" || effort !== undefined);
  return Object.entries(SIGNS).flatMap(([quirk, sign]) => (applies(quirk) && sign.test(words) ? quirk : []));
}
