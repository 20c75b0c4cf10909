import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { invalid } from "../../base/errors.ts";

/** Asks one question at the terminal. A hidden answer is not echoed. */
export function question(text: string, { hidden = false } = {}): Promise<string> {
  const silence = new Writable({ write: (_chunk, _encoding, done) => done() });
  const readline = createInterface({ input: process.stdin, output: hidden ? silence : process.stdout, terminal: true });
  if (hidden) process.stdout.write(text);
  return new Promise((resolve, reject) => {
    readline.once("close", () => reject(invalid("cancelled; nothing was saved")));
    readline.question(text, (answer) => {
      if (hidden) process.stdout.write("\n");
      resolve(answer.trim());
      readline.close();
    });
  });
}

/** Anything but a yes is a no. */
export async function confirm(text: string): Promise<boolean> {
  return /^y(es)?$/i.test(await question(`${text} [y/N] `));
}
