import { invalid } from "../base/errors.ts";
import { question } from "./terminal/question.ts";

const MIN_LENGTH = 10;

/** From a hidden prompt or standard input, since other users of a machine can see a command's arguments. */
export async function readPassphrase(prompt: string): Promise<string> {
  return process.stdin.isTTY ? question(prompt, { hidden: true }) : (await Bun.stdin.text()).trim();
}

export async function choosePassphrase(): Promise<string> {
  const passphrase = await readPassphrase("A passphrase for the settings and keys: ");
  if (passphrase.length < MIN_LENGTH) throw invalid(`the passphrase must have at least ${MIN_LENGTH} characters`);
  if (process.stdin.isTTY && passphrase !== (await readPassphrase("Once more: ")))
    throw invalid("the two passphrases differ");
  return passphrase;
}
