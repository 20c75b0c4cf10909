import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { NO_BUBBLEWRAP } from "../support/sandbox.ts";

const ROOT = join(import.meta.dir, "../..");

/** What `doctor` would say to do on a machine like this one, with no Chromium and with these further folders. */
function adviceWith(...folders) {
  const shown = ["/usr", "/lib", "/lib64", ROOT, process.execPath].flatMap((path) => ["--ro-bind-try", path, path]);
  const hidden = ["/usr/bin/chromium", "/usr/local/bin/chromium"].filter(existsSync);
  const script = `import { missingForBrowser } from "${ROOT}/src/sandbox/bubblewrap/browser.ts";
    console.log(missingForBrowser({ ATHENA_BROWSER_PATH: process.execPath }))`;
  const layout = [
    ...shown,
    ...hidden.flatMap((path) => ["--ro-bind", "/dev/null", path]),
    ...folders.flatMap((path) => ["--dir", path]),
    ...["--dev", "/dev", "--proc", "/proc", "--unshare-all"],
  ];
  const { stdout } = Bun.spawnSync(["bwrap", ...layout, process.execPath, "-e", script], { stderr: "inherit" });
  return stdout.toString().trim();
}

test.skipIf(NO_BUBBLEWRAP)("where Chromium would be a snap, doctor gives the docs' way to one that is not", () => {
  expect(adviceWith()).toBe("sudo apt install chromium");
  const steps = adviceWith("/snap").split(" && ");
  expect(steps.at(-1)).toEndWith(" /usr/local/bin/chromium");
  expect(readFileSync(join(ROOT, "docs/browser-and-web.md"), "utf8")).toContain(steps.join("\n"));
});
