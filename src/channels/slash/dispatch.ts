import { AthenaError } from "../../base/errors.ts";
import { sentence } from "../../base/sentence.ts";
import type { SlashCall, SlashCommand, SlashReply } from "../../features/slash.ts";
import type { User } from "../../store/users.ts";

export interface Invocation {
  name: string;
  args: string;
}

/** A command is a slash and one word, perhaps with a bot's name, so `/usr/bin is a path` is a prompt. */
export function parseSlash(text: string): Invocation | undefined {
  const [, name, args = ""] = /^\/(\w+)(?:@\w+)?(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  return name === undefined ? undefined : { name: name.toLowerCase(), args };
}

export function commandsFor(commands: readonly SlashCommand[], user: User): SlashCommand[] {
  return commands.filter(({ ownerOnly }) => user.isOwner || !ownerOnly);
}

export function commandList(commands: readonly SlashCommand[], user: User): string {
  return commandsFor(commands, user)
    .map(({ name, usage, summary }) => `/${name}${usage ? ` ${usage}` : ""} - ${summary}`)
    .join("\n");
}

/** Always gives something to show the user, a refusal included. `commands` may hold some of the channel's own. */
export async function runSlash(
  commands: readonly SlashCommand[],
  { name, args }: Invocation,
  call: Omit<SlashCall, "args">,
): Promise<SlashReply & { refused?: true }> {
  const { user, session } = call;
  if (name === "help" || name === "start") {
    const about = "I am a personal agent: I use tools, remember, and act on a schedule. Write to me to talk.";
    return { text: `${about} You are in the session "${session.name}".\n\n${commandList(commands, user)}` };
  }
  const command = commands.find((candidate) => candidate.name === name);
  if (!command) return { text: `There is no command /${name}.\n\n${commandList(commands, user)}`, refused: true };
  if (command.ownerOnly && !user.isOwner) return { text: `Only the owner may use /${name}.`, refused: true };
  try {
    return await command.run({ ...call, args });
  } catch (error) {
    if (!(error instanceof AthenaError)) throw error;
    return { text: sentence(error.message), refused: true };
  }
}
