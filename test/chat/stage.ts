// What a messenger's fake offers, so that one suite and one benchmark serve them all. People are small numbers.
import { installation } from "../support/binary.ts";
import { until } from "../support/wait.ts";

export interface Sent {
  /** As a reader sees it. */
  text: string;
  buttons: string[];
  file?: { name: string; bytes: Uint8Array };
}

export interface How {
  /** Who says it, shown as "User N". In a private chat that is its person. */
  by?: number;
  mention?: boolean;
  replyTo?: Sent;
  file?: { name: string; mime: string; bytes: Uint8Array };
  voice?: Uint8Array;
}

/** A private chat, a group or a thread, as its people see it. */
export interface Place {
  /** Works while the bot is down. A command is given with a slash. */
  say(text: string, how?: How): unknown;
  press(sent: Sent, label: string, by?: number): unknown;
  /** Opens a thread in a group. */
  thread(name: string): Place;
  /** The bot's lasting messages exactly here, oldest first. */
  readonly received: Sent[];
  /** The text of the preview that is showing, whose button `stop` presses. */
  readonly preview: string | undefined;
  stop(by?: number): unknown;
}

export interface Stage {
  env: Record<string, string>;
  maxLength: number;
  /** The service lets a bot tell that a send is a repeat. */
  repeatsNothing: boolean;
  /** The present process is listening. */
  connected(): boolean;
  /** The bot has been handed all that was said, and has acknowledged it if it can. */
  settled(): boolean;
  /** Awaited after a lasting message is stored, and before its request is answered. */
  onSent?: (sent: Sent) => unknown;
  direct(person: number): Place;
  group(name: string): Place;
}

export type OpenStage = (options: { allow: number[] }) => Stage | Promise<Stage>;

/** The compiled binary as the bot of a stage, with a fake model. */
export async function onStage(name: string, open: OpenStage, allow: number[]) {
  const stage = await open({ allow });
  const athena = installation({ env: stage.env });
  let running;
  const start = async () => {
    running = athena.spawn([name]);
    await until(() => stage.connected(), "the bot to connect");
    return running;
  };
  const stop = async (signal = "SIGKILL") => {
    await running.kill(signal);
    await until(() => !stage.connected(), "the bot to be gone");
  };
  return { ...athena, stage, start, stop, running: await start() };
}
