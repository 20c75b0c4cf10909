import { invalid } from "../base/errors.ts";

/** Takes `--name VALUE` or `--name=VALUE` out of `words`, from anywhere before a `--`. */
export function takeOption(words: string[], name: string): string | undefined {
  const index = words.findIndex((word) => word === "--" || word === name || word.startsWith(`${name}=`));
  const word = words[index];
  if (word === undefined || word === "--") return undefined;
  const value = word === name ? words.splice(index, 2)[1] : words.splice(index, 1)[0]?.slice(name.length + 1);
  if (!value) throw invalid(`${name} needs a value`);
  return value;
}
