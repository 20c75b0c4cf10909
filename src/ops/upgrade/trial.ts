import * as v from "valibot";
import { unlessAborted } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { excerpt, redact } from "../../base/text.ts";
import type { Config } from "../../config.ts";

export const Trial = v.object({ candidate: v.string(), timeoutMs: v.number() });
export type Trial = v.InferOutput<typeof Trial>;

const LINES_QUOTED = 8;
/** All that it contacts is on loopback, where a proxy cannot reach. */
const ON_PROBATION = {
  ATHENA_PROBATION: "1",
  ATHENA_ADDR: "127.0.0.1:0",
  ATHENA_LOG: "info",
  NO_PROXY: "*",
  no_proxy: "*",
};

/**
 * Starts the new build on probation, on the real database and a port that nobody else knows, and stops it again.
 * Resolves, once it has exited, to why it failed, or to undefined if it passed.
 */
export async function runTrial(
  config: Config,
  { candidate, timeoutMs }: Trial,
  cancel?: AbortSignal,
): Promise<string | undefined> {
  const deadline = AbortSignal.timeout(timeoutMs);
  const signal = cancel ? AbortSignal.any([cancel, deadline]) : deadline;
  const child = Bun.spawn([candidate, "start", ...(config.envFile ? ["--env-file", config.envFile] : [])], {
    env: { ...config.environment, ...ON_PROBATION },
    stdio: ["pipe", "ignore", "pipe"],
  });
  let log = "";
  const listening = Promise.withResolvers<string | undefined>();
  const readLog = async (): Promise<void> => {
    for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) {
      log = (log + text).slice(-20_000);
      const url = /listening on (\S+)\s/.exec(log)?.[1];
      if (url) listening.resolve(url);
    }
  };
  void readLog().finally(() => listening.resolve(undefined));
  const examine = async (): Promise<void> => {
    const url = await listening.promise;
    const health = url && (await fetch(`${url}/health`, { signal, proxy: false }));
    if (health && !health.ok) throw new Error(`its /health answered ${health.status}`);
    await child.stdin.end();
    const status = await child.exited;
    if (status !== 0 || !url) throw new Error(`it ended with ${child.signalCode ?? `status ${status}`}`);
  };
  try {
    await unlessAborted(examine(), signal);
    return undefined;
  } catch (error) {
    const reason = deadline.aborted ? `it was not healthy within ${timeoutMs / 1000} s` : messageOf(error);
    const lastWords = redact(log, config.secrets).split("\n").filter(Boolean).slice(-LINES_QUOTED);
    return [reason, ...lastWords.map((line) => `  ${excerpt(line, 300)}`)].join("\n");
  } finally {
    child.kill("SIGKILL");
    await child.exited;
  }
}
