import type { Ran } from "./computer.ts";

/** A command's result as the model reads it: the output, then how it ended and the host's notes. */
export function report({ output, exitCode }: Ran, notes: readonly string[]): string {
  const ending =
    exitCode === undefined ? "It ran out of time and was stopped." : exitCode !== 0 && `Exit code ${exitCode}.`;
  const remarks = [ending, ...notes].filter(Boolean).map((remark) => `[${remark}]`);
  return [output.trimEnd(), ...remarks].filter(Boolean).join("\n");
}
