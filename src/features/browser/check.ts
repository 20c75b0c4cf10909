import { MINUTE } from "../../base/clock.ts";
import { messageOf } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import { type Backend, inSandbox } from "../../sandbox/sandbox.ts";
import type { Finding } from "../feature.ts";
import { browserCommand } from "./driver.ts";

const name = "browser";
const fix = "It needs a working sandbox, Chromium at /usr/bin/chromium (not a snap), and agent-browser.";

/** Opens a blank page in a real sandbox. */
export async function checkBrowser(backend: Backend): Promise<Finding[]> {
  try {
    const { exitCode, stderr } = await inSandbox(backend, { shown: backend.hostBrowser?.files() }, (sandbox) =>
      sandbox.exec(browserCommand(["open", "about:blank"]), { signal: AbortSignal.timeout(MINUTE) }),
    );
    if (exitCode === 0) return [{ name, status: "ok", detail: "Chromium opens a page in the sandbox" }];
    return [{ name, status: "failed", detail: excerpt(stderr, 300), fix }];
  } catch (error) {
    return [{ name, status: "failed", detail: messageOf(error), fix }];
  }
}
