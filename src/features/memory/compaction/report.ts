import { count } from "../../../base/text.ts";
import type { App } from "../../app.ts";
import type { SlashCall } from "../../slash.ts";
import { limitsOf } from "./limits.ts";
import { type Item, requestSize, survey, tokensIn } from "./survey.ts";

const LARGEST_SHOWN = 3;

function figure(tokens: number): string {
  return Math.round(tokens).toLocaleString("en");
}

/** What fills the window, for `/context`. */
export async function contextReport(
  services: Pick<App, "models" | "contexts" | "provider" | "config" | "store">,
  { user, session: chat }: SlashCall,
): Promise<string> {
  const { models, contexts, provider, config, store } = services;
  const model = models.of(chat);
  const window = await provider.window(model);
  const session = store.sessions.owned(user, chat.id);
  const subject = { user, session, context: contexts.of(session) };
  const found = survey(services, subject, requestSize(services, subject));
  const { opened } = subject.context.outline;
  const toolName = ({ entry }: Item): string => (entry.role === "tool" ? entry.name : "");
  const results = found.items.filter(toolName);
  const messages = found.items.filter((item) => !toolName(item));
  const largest = [...Map.groupBy(results, toolName)]
    .sort(([, a], [, b]) => tokensIn(b) - tokensIn(a))
    .slice(0, LARGEST_SHOWN)
    .map(([name, items]) => `${name} ${figure(tokensIn(items))}`);
  const parts: Array<[name: string, tokens: number, detail?: string]> = [
    ["System prompt", found.system],
    ["Tools", found.tools, opened.size > 0 ? `opened: ${[...opened].join(", ")}` : undefined],
    ["Facts", found.pinned],
    ["Summary", found.summary],
    ["Conversation", tokensIn(messages), count(messages.length, "message")],
    ["Tool results", tokensIn(results), largest.join(", ")],
  ];
  const share = Math.round((100 * found.size) / window);
  return [
    `About ${figure(found.size)} tokens, ${share}% of the ${figure(window)} that ${model} takes.`,
    ...parts.flatMap(([name, tokens, detail]) =>
      tokens > 0 ? `- ${name}: ${figure(tokens)}${detail ? ` (${detail})` : ""}` : [],
    ),
    `Older messages are summarised above ${figure(limitsOf(config, window, found.fixed).line)} tokens, or with /compact.`,
  ].join("\n");
}
