// The providers that Athena knows by their addresses.
import type { Config } from "../config.ts";

export type Api = NonNullable<Config["ATHENA_MODEL_API"]>;

export interface Vendor {
  title: string;
  url: string;
  api: Api;
  /** Those of its protocol's quirks that it is known to have. Any others are learned from its errors. */
  quirks?: readonly string[];
  /** Where its keys are made, and how they begin if that sets them apart. */
  keyPage: string;
  keyPattern?: RegExp;
  /** Cheap models that use tools well. `athena init` takes the first that the key can see, or else the agent's. */
  models: readonly string[];
  voiceModel?: string;
}

export const VENDORS = {
  openrouter: {
    title: "OpenRouter",
    url: "https://openrouter.ai/api/v1",
    api: "chat",
    quirks: ["max_completion_tokens"],
    keyPage: "https://openrouter.ai/keys",
    keyPattern: /^sk-or-/,
    models: [],
    voiceModel: "openai/whisper-large-v3",
  },
  openai: {
    title: "OpenAI",
    url: "https://api.openai.com/v1",
    api: "responses",
    quirks: ["max_completion_tokens"],
    keyPage: "https://platform.openai.com/api-keys",
    keyPattern: /^sk-(proj|svcacct)-/,
    models: ["gpt-6-luna", "gpt-5.6-luna", "gpt-5.4-mini"],
    voiceModel: "whisper-1",
  },
  anthropic: {
    title: "Anthropic",
    url: "https://api.anthropic.com/v1",
    api: "messages",
    keyPage: "https://platform.claude.com/settings/keys",
    keyPattern: /^sk-ant-/,
    models: ["claude-haiku-5-5", "claude-sonnet-5-5"],
  },
  gemini: {
    title: "Gemini",
    url: "https://generativelanguage.googleapis.com/v1beta/openai",
    api: "chat",
    quirks: ["signed_calls"],
    keyPage: "https://aistudio.google.com/apikey",
    keyPattern: /^AIza/,
    models: ["gemini-3.8-flash", "gemini-3.5-flash", "gemini-3-flash-preview"],
  },
  deepseek: {
    title: "DeepSeek",
    url: "https://api.deepseek.com/v1",
    api: "chat",
    quirks: ["reasoned_calls", "thinking_switch"],
    keyPage: "https://platform.deepseek.com/api_keys",
    models: ["deepseek-flash", "deepseek-v4-flash", "deepseek-chat"],
  },
  mistral: {
    title: "Mistral",
    url: "https://api.mistral.ai/v1",
    api: "chat",
    quirks: ["no_stream_options", "short_ids"],
    keyPage: "https://console.mistral.ai/api-keys",
    models: ["mistral-medium-latest", "mistral-small-latest"],
    voiceModel: "voxtral-mini-latest",
  },
  groq: {
    title: "Groq",
    url: "https://api.groq.com/openai/v1",
    api: "chat",
    keyPage: "https://console.groq.com/keys",
    keyPattern: /^gsk_/,
    models: ["openai/gpt-oss-120b", "llama-3.3-70b-versatile"],
    voiceModel: "whisper-large-v3",
  },
} satisfies Record<string, Vendor>;

export function vendorAt(url: string): Vendor | undefined {
  const { host } = new URL(url);
  return Object.values(VENDORS).find((vendor) => new URL(vendor.url).host === host);
}

export function vendorOfKey(key: string): Vendor | undefined {
  return Object.values<Vendor>(VENDORS).find(({ keyPattern }) => keyPattern?.test(key));
}
