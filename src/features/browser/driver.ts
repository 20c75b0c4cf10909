// agent-browser, run inside a sandbox.
import * as v from "valibot";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { AthenaError, messageOf } from "../../base/errors.ts";
import { tryJson } from "../../base/parse.ts";
import { excerpt } from "../../base/text.ts";
import type { Computer } from "../../sandbox/computer.ts";
import type { Reply } from "../../sandbox/protocol.ts";
import { type Backend, BROWSER_GUIDES, BROWSER_PROGRAM, inSandbox, MIB } from "../../sandbox/sandbox.ts";
import { bash } from "../../sandbox/scripts.ts";
import type { Finding } from "../feature.ts";

const timeoutMs = 90 * SECOND;
const MAX_FILE_BYTES = 8 * MIB;
/** Its settings and cache stay out of the workspace. */
const BROWSER_HOME = "/tmp/browser";

/** `browser` names the live Chromium's process, if there is one. */
const PRELUDE = `mkdir -p ${BROWSER_HOME}
export HOME=${BROWSER_HOME} AGENT_BROWSER_SOCKET_DIR=${BROWSER_HOME} AGENT_BROWSER_SKILLS_DIR=${BROWSER_GUIDES}
export AGENT_BROWSER_EXECUTABLE_PATH=$(PATH=/usr/local/bin:/usr/bin command -v chromium) AGENT_BROWSER_NO_VERSION_CHECK=1
export AGENT_BROWSER_ARGS=--disable-background-networking,--disable-component-update,--disable-sync,--disable-quic,--disable-features=AutofillServerCommunication
browser() {
  [[ -s ~/default.pid ]] || return
  for status in $(grep -ls "^PPid:.$(<~/default.pid)$" /proc/[0-9]*/status); do [[ -e \${status%status}exe ]] && echo "$status"; done
}
`;
const RUN = `${PRELUDE}${BROWSER_PROGRAM} "$@"; code=$?; [[ -s ~/known ]] || browser > ~/known; exit $code`;
const PROBE = `${PRELUDE}if [[ -s ~/known && $(browser) != "$(<~/known)" ]]; then rm -f ~/known ~/loaded-*; echo lost; fi; cd; echo loaded-*`;

const Steps = v.array(
  v.object({ success: v.boolean(), error: v.nullish(v.string()), result: v.optional(v.unknown()) }),
);

export class Browser {
  constructor(readonly computer: Computer) {}

  run(args: readonly string[], maxBytes: number, stdin?: string): Promise<Reply> {
    return this.computer.run({ type: "program", argv: bash(RUN, ...args), stdin, timeoutMs, maxBytes });
  }

  /** Gives each command's result. They travel on stdin, so no value is in a process's arguments or is taken for a flag. */
  async batch(...commands: string[][]): Promise<unknown[]> {
    const { text } = await this.run(["batch", "--bail", "--json", "--omit-command"], MIB, JSON.stringify(commands));
    const steps = v.safeParse(Steps, tryJson(text.split("\n")[0] ?? ""));
    if (!steps.success) throw new AthenaError("unavailable", "the browser did not answer.");
    const failed = steps.output.find(({ success }) => !success);
    if (failed) throw new AthenaError("conflict", `the browser could not do that: ${excerpt(failed.error ?? "", 200)}`);
    return steps.output.map(({ result }) => result);
  }

  /** Whether the browser has ended since its last command, and which sign-ins the present one holds. */
  async probe(): Promise<{ lost: boolean; holds(signInId: number): boolean }> {
    const { text } = await this.computer.run({ type: "program", argv: bash(PROBE), timeoutMs, maxBytes: 4096 });
    const words = text.split(/\s+/);
    return { lost: words.includes("lost"), holds: (id) => words.includes(`loaded-${id}`) };
  }

  /** Every cookie, and the storage of the open page. */
  async state(): Promise<unknown> {
    // A second connection knows of no earlier origin. The first would visit each again, and can hang on that.
    const script = `${PRELUDE}${BROWSER_PROGRAM} --session saver --cdp "$(${BROWSER_PROGRAM} get cdp-url)" state save ~/state.json`;
    const { exitCode } = await this.computer.run({ type: "program", argv: bash(script), timeoutMs, maxBytes: 4096 });
    if (exitCode !== 0) throw new AthenaError("unavailable", "the browser did not hand over its sign-in; try again");
    return tryJson(Buffer.from(await this.computer.read(`${BROWSER_HOME}/state.json`, MAX_FILE_BYTES)).toString());
  }

  async screenshot(): Promise<Uint8Array> {
    const path = `${BROWSER_HOME}/screen.png`;
    await this.batch(["screenshot", path]);
    return this.computer.read(path, MAX_FILE_BYTES);
  }

  /** False if the browser would not take it. */
  async load(signInId: number, state: string): Promise<boolean> {
    const script = `${PRELUDE}cat > ~/state.json; trap 'rm -f ~/state.json' EXIT; ${BROWSER_PROGRAM} state load ~/state.json && touch ~/loaded-$1`;
    const argv = bash(script, String(signInId));
    return (await this.computer.run({ type: "program", argv, stdin: state, timeoutMs, maxBytes: 4096 })).exitCode === 0;
  }
}

/** Opens a blank page in a real sandbox. */
export async function checkBrowser(backend: Backend): Promise<Finding[]> {
  const name = "browser";
  const fix = "It needs a working sandbox, `chromium` in /usr/bin or /usr/local/bin (not a snap), and agent-browser.";
  try {
    const { exitCode, stderr } = await inSandbox(backend, { shown: backend.hostBrowser?.files() }, (sandbox) =>
      sandbox.exec(bash(RUN, "open", "about:blank"), { signal: AbortSignal.timeout(MINUTE) }),
    );
    if (exitCode === 0) return [{ name, status: "ok", detail: "Chromium opens a page in the sandbox" }];
    return [{ name, status: "failed", detail: excerpt(stderr, 300), fix }];
  } catch (error) {
    return [{ name, status: "failed", detail: messageOf(error), fix }];
  }
}
