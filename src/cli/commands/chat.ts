import { existsSync } from "node:fs";
import { invalid } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import { hasModel, requireModel } from "../../model/endpoint.ts";
import { DEFAULT_SESSION } from "../../store/sessions.ts";
import { commandsOf } from "../catalogue.ts";
import type { Host } from "../host.ts";
import { remark } from "../print.ts";
import { Conversation } from "../terminal/conversation.ts";
import { readPrompt } from "../terminal/piped.ts";
import { runRepl } from "../terminal/repl.ts";

/** One letter added, missing or changed, or two neighbours swapped. */
function isOneTypoFrom(word: string, command: string): boolean {
  let at = 0;
  while (at < word.length && word[at] === command[at]) at++;
  const [a, b] = [word.slice(at), command.slice(at)];
  const swapped = a.charAt(1) + a.charAt(0) + a.slice(2);
  return a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1) || swapped === b;
}

/** What a first word was more likely meant as than a new session's name. */
function likelyMeant(host: Host, name: string, hasPrompt: boolean): string | undefined {
  if (!hasPrompt && /\s/.test(name)) return `${DEFAULT_SESSION} ${Bun.$.escape(name)}`;
  return [...commandsOf(host).keys()].find((command) => isOneTypoFrom(name.toLowerCase(), command));
}

async function refuseSlip(host: Host, name: string, hasPrompt: boolean): Promise<void> {
  const meant = likelyMeant(host, name, hasPrompt);
  if (!meant) return;
  const isSession =
    existsSync((await host.config()).database) && (await host.store()).sessions.named(await host.user(), name);
  if (!isSession)
    throw invalid(
      `did you mean \`athena ${meant}\`? For a session of that name, use \`athena -- ${Bun.$.escape(name)}\``,
    );
}

/** `athena [SESSION [PROMPT]]`. */
export async function chat(host: Host, words: readonly string[]): Promise<number> {
  const [name = DEFAULT_SESSION, ...prompt] = words.toSpliced(words.indexOf("--"), words.includes("--") ? 1 : 0);
  if (words[0] !== "--") await refuseSlip(host, name, prompt.length > 0);
  if (!hasModel(await host.config()) && process.stdin.isTTY && process.stdout.isTTY)
    await (await import("../terminal/first-run.ts")).askForModel(host);
  requireModel(await host.config());
  const said = prompt.length > 0 ? await readPrompt(prompt) : undefined;

  const app = await host.app();
  const user = await host.user();
  const conversation = new Conversation(app, user, app.store.sessions.open(user, name));
  remark(`session "${conversation.session.name}", ${count(conversation.session.messages, "message")} restored`);
  process.on("SIGINT", () => conversation.interrupt() || process.exit(130));
  if (!said) return runRepl(conversation);
  const finished = await conversation.say(said);
  await conversation.close();
  return finished ? 0 : 1;
}
