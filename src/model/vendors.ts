// The providers that Athena knows by their addresses.
import type { Config } from "../config.ts";

export type Api = NonNullable<Config["ATHENA_MODEL_API"]>;

export interface Vendor {
  url: string;
  api: Api;
  /** Those of its protocol's quirks that it is known to have. Any others are learned from its errors. */
  quirks?: readonly string[];
}

export const VENDORS = {
  openrouter: { url: "https://openrouter.ai/api/v1", api: "chat", quirks: ["max_completion_tokens"] },
  openai: { url: "https://api.openai.com/v1", api: "responses", quirks: ["max_completion_tokens"] },
  anthropic: { url: "https://api.anthropic.com/v1", api: "messages" },
  gemini: { url: "https://generativelanguage.googleapis.com/v1beta/openai", api: "chat", quirks: ["signed_calls"] },
  deepseek: { url: "https://api.deepseek.com/v1", api: "chat", quirks: ["reasoned_calls", "thinking_switch"] },
  mistral: { url: "https://api.mistral.ai/v1", api: "chat", quirks: ["no_stream_options", "short_ids"] },
  groq: { url: "https://api.groq.com/openai/v1", api: "chat" },
} satisfies Record<string, Vendor>;

export function vendorAt(url: string): Vendor | undefined {
  const { host } = new URL(url);
  return Object.values(VENDORS).find((vendor) => new URL(vendor.url).host === host);
}
