// The web app in real Chromium, against the compiled binary.
import { chromium } from "playwright-core";
import { defer } from "./cleanup.ts";

export const DESKTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** Leads to loopback, but a browser treats it as it does any host reached without HTTPS. */
export const PLAIN_HOST = "athena.test";

export function launchChromium() {
  return chromium.launch({
    executablePath: Bun.which("chromium"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--no-proxy-server",
      `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1`,
    ],
  });
}

/**
 * A page in a profile of its own. The test fails if it throws, breaks the content security policy,
 * or asks anything but loopback for anything.
 */
export async function newPage(browser, options = DESKTOP) {
  const context = await browser.newContext({ locale: "en-GB", timezoneId: "UTC", ...options });
  const page = await context.newPage();
  const faults = [];
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  page.on(
    "request",
    (request) => !["127.0.0.1", PLAIN_HOST].includes(new URL(request.url()).hostname) && faults.push(request.url()),
  );
  defer(async () => {
    await context.close();
    if (faults.length > 0) throw new Error(`the page misbehaved: ${faults.join("; ")}`);
  });
  return page;
}

export async function signedInPage(browser, athena, options) {
  const page = await newPage(browser, options);
  const link = (await athena.run(["open"])).stdout.trim();
  // News from before the page listens is not replayed.
  await Promise.all([
    page.waitForResponse((response) => new URL(response.url()).pathname === "/events"),
    page.goto(link),
  ]);
  await page.getByRole("heading", { name: "New chat" }).waitFor();
  return page;
}
