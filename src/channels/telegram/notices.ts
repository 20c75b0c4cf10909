import { AthenaError, messageOf } from "../../base/errors.ts";
import { sentence } from "../../base/sentence.ts";
import type { App } from "../../features/app.ts";
import type { Button } from "../../store/entries.ts";
import type { Log } from "../../telemetry/log.ts";
import { CHANNEL } from "./address.ts";

/** Queues a line of the host's own for a chat. */
export function notify({ delivery }: Pick<App, "delivery">, address: string, text: string, buttons?: Button[]): void {
  delivery.push({ channel: CHANNEL, address }, { kind: "notice", text, buttons });
}

/** The sentence that tells a user why something was not done. An unforeseen error goes to the log instead. */
export function apology(error: unknown, log: Log): string {
  if (error instanceof AthenaError) return sentence(error.message);
  log.error(`Telegram: a message could not be handled: ${error instanceof Error ? error.stack : messageOf(error)}`);
  return "Something went wrong with that message. The log has the details.";
}
