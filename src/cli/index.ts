import { AthenaError, invalid, messageOf, systemCode } from "../base/errors.ts";
import { commandsOf } from "./catalogue.ts";
import { createHost, type Host, type Wiring } from "./host.ts";
import { takeOption } from "./options.ts";
import { columns, print, remark } from "./print.ts";

function help(host: Host): string {
  const chatting = [
    ["athena [SESSION]", 'Talk in a session, "default" unless named'],
    ["athena SESSION PROMPT", "Send one message, with anything piped in, and print the reply"],
  ];
  const commands = [...commandsOf(host)].map(([name, { summary }]) => [`athena ${name}`, summary]);
  const options = [
    ["--user TRANSPORT:ID", "Act as this user instead of the owner"],
    ["--env-file FILE", "Read settings from this file"],
    ["--version, --help", "Each command has a --help of its own"],
  ];
  return `Athena, a personal agent.\n\n${columns([...chatting, [], ...commands, [], ...options])}`;
}

async function dispatch(words: readonly string[], host: Host): Promise<number | undefined> {
  const [first = "", ...rest] = words;
  if (first === "help" && commandsOf(host).has(rest[0] ?? "")) return dispatch([...rest, "--help"], host);
  if (first === "--help" || first === "-h" || first === "help") return print(help(host));
  if (first === "--version" || first === "-V" || first === "version")
    return print(`athena ${(await host.config()).ATHENA_VERSION}`);
  const listing = commandsOf(host).get(first);
  if (listing)
    return (await (await listing.load()).invoke(rest, host, `athena ${first}`, listing.summary)) ?? undefined;
  if (first.startsWith("-") && first !== "--") throw invalid(`there is no option ${first}; see athena --help`);
  const option = first === "--" ? undefined : /^--?[a-z][\w-]*(?==|$)/i.exec(rest[0] ?? "")?.[0];
  if (option === "--help" || option === "-h") return print(help(host));
  if (option) throw invalid(`there is no option ${option}; to send it as a prompt, put -- before it`);
  return (await import("./commands/chat.ts")).chat(host, words);
}

async function report(thrown: unknown): Promise<void> {
  const error = (await import("../store/db.ts")).explainStorage(thrown);
  const isExplained = error instanceof AthenaError || systemCode(error) !== undefined;
  remark(`error: ${isExplained || !(error instanceof Error) ? messageOf(error) : error.stack}`);
}

/** Resolves to the exit status. */
export async function runCli(argv: readonly string[], wiring: Wiring): Promise<number> {
  try {
    const words = [...argv];
    const host = createHost(
      { userFlag: takeOption(words, "--user"), envFile: takeOption(words, "--env-file") },
      wiring,
    );
    try {
      return (await dispatch(words, host)) ?? 0;
    } finally {
      await host.close();
    }
  } catch (error) {
    await report(error);
    return 1;
  }
}
