// citty parses arguments and writes usage. Picking the subcommand and refusing what is unknown happen here, since it does neither.

import { type ArgsDef, type ParsedArgs, parseArgs, renderUsage } from "citty";
import { invalid, messageOf } from "../base/errors.ts";
import type { Host } from "./host.ts";
import { columns, print } from "./print.ts";

/** Resolves to the exit status, or to nothing for 0. */
type Status = Promise<number | undefined> | Promise<void>;

export interface Command {
  /** Only for a subcommand. A top-level command's summary is in the catalogue. */
  summary?: string;
  /** `path` is the words that led here, such as `athena token new`, and `summary` the line that listed it. */
  invoke(words: readonly string[], host: Host, path: string, summary: string): Status;
}

interface Definition<Args extends ArgsDef> {
  summary?: string;
  /** What its own help adds to the summary. */
  details?: string;
  args?: Args;
  /** It takes more words than it names, as `args._`. */
  variadic?: boolean;
  run(args: ParsedArgs<Args>, host: Host): Status;
}

function asksForHelp(word: string): boolean {
  return word === "--help" || word === "-h";
}

export function command<const Args extends ArgsDef>(definition: Definition<Args>): Command {
  const { details, args, variadic, run } = definition;
  const declared: ArgsDef = args ?? {};
  const flags = Object.entries(declared).flatMap(([name, arg]) =>
    arg.type === "positional"
      ? []
      : [name, ...(arg.type === "boolean" ? [`no-${name}`] : []), ...("alias" in arg ? [arg.alias ?? []].flat() : [])],
  );
  const positionals = Object.values(declared).filter(({ type }) => type === "positional").length;
  return {
    summary: definition.summary,
    async invoke(words, host, path, summary) {
      const options = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
      if (options.some(asksForHelp)) {
        const usage = await renderUsage({
          meta: { name: path, description: details ? `${summary}. ${details}` : summary },
          args,
        });
        return print(process.stdout.isTTY && Bun.enableANSIColors ? usage : Bun.stripANSI(usage));
      }
      const given = options.filter((word) => /^--?[a-z]/i.test(word)).map((word) => word.replace(/=.*$/s, ""));
      for (const [index, option] of given.entries()) {
        const name = option.replace(/^--?/, "");
        if (!flags.includes(name)) throw invalid(`${path} has no option ${option}; see ${path} --help`);
        // citty would keep only the last value.
        if (declared[name]?.type === "string" && given.indexOf(option) < index)
          throw invalid(`${option} is given twice; see ${path} --help`);
      }
      let parsed: ParsedArgs<Args>;
      try {
        parsed = parseArgs<Args>([...words], declared);
      } catch (error) {
        throw invalid(`${Bun.stripANSI(messageOf(error))}; see ${path} --help`);
      }
      if (!variadic && parsed._.length > positionals)
        throw invalid(`${path} did not expect "${parsed._[positionals]}"; quote an argument that has spaces`);
      return (await run(parsed, host)) ?? undefined;
    },
  };
}

/** A command made of others. With no word to pick one, it runs `fallback`. */
export function group(members: Record<string, Command>, fallback?: string): Command {
  const byName = new Map(Object.entries(members));
  return {
    async invoke(words, host, path, summary) {
      const [first] = words;
      const isNamed = first !== undefined && !first.startsWith("-");
      const name = isNamed ? first : fallback;
      if (name === undefined || (first !== undefined && asksForHelp(first))) {
        return print(
          `${summary}\n\n${columns([...byName].map(([member, { summary: does = "" }]) => [`${path} ${member}`, does]))}`,
        );
      }
      const member = byName.get(name);
      if (!member) throw invalid(`${path} has no "${name}"; it has ${[...byName.keys()].join(", ")}`);
      const rest = words.slice(isNamed ? 1 : 0);
      return (await member.invoke(rest, host, `${path} ${name}`, member.summary ?? "")) ?? undefined;
    },
  };
}
