import { fstatSync } from "node:fs";
import { readWhole } from "../../base/body.ts";
import { SECOND } from "../../base/clock.ts";
import { AthenaError } from "../../base/errors.ts";
import { fence } from "../../base/fence.ts";
import { MAX_TEXT_BYTES, type Message } from "../../engine/intake/turns.ts";
import { remark } from "../print.ts";

export type Said = Pick<Message, "text" | "context" | "taints">;

/** A parent process may leave standard input open and never write to it. */
const FIRST_BYTE_MS = SECOND;

async function readStdin(patient: boolean): Promise<string> {
  const [probe, input] = Bun.stdin.stream().tee();
  const reader = probe.getReader();
  if (!patient && !(await Promise.race([reader.read(), Bun.sleep(FIRST_BYTE_MS)]))) {
    remark("warning: nothing was piped in within 1 s, so the prompt goes alone; end the command with - to wait");
    return "";
  }
  void reader.cancel();
  const bytes = await readWhole(new Response(input), MAX_TEXT_BYTES);
  if (!bytes) throw new AthenaError("too_large", "the piped input is over 2 MB");
  return new TextDecoder().decode(bytes);
}

/** The prompt of a one-shot. What is piped in beside it is material, not instructions; with `-` alone, it is the prompt. */
export async function readPrompt(words: readonly string[]): Promise<Said> {
  const asked = words.at(-1) === "-";
  const text = (asked ? words.slice(0, -1) : words).join(" ");
  const piped = asked || !fstatSync(0).isCharacterDevice() ? await readStdin(asked) : "";
  if (text === "") return { text: piped.trimEnd() };
  return piped.trim() === "" ? { text } : { text, context: fence(piped.trimEnd(), "piped input"), taints: true };
}
