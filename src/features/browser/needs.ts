import type { Computers } from "../../sandbox/computers.ts";
import type { App } from "../app.ts";
import type { SignIns } from "./sign-ins.ts";

export interface BrowserNeeds extends Pick<App, "config" | "store" | "clock" | "delivery" | "tracer"> {
  computers: Computers;
  signIns: SignIns;
  /** Where the HTTP server listens, in whichever process. Throws if none does. */
  findServer(): Promise<string>;
}

/** The span names only the kind of action: its arguments can hold anything. */
export async function traced<T>(
  { tracer }: BrowserNeeds,
  action: string,
  parent: string | undefined,
  work: (traceparent: string | undefined) => Promise<T>,
): Promise<T> {
  const span = tracer?.start("browser.action", { parent, attributes: { "athena.browser.action": action } });
  try {
    return await work(span?.traceparent);
  } catch (error) {
    span?.fail("browser", "the action failed");
    throw error;
  } finally {
    span?.end();
  }
}
