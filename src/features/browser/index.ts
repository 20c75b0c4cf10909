import * as v from "valibot";
import { MINUTE } from "../../base/clock.ts";
import { described, line } from "../../base/fields.ts";
import { defineTool, type Tool } from "../../engine/tools/tool.ts";
import { Computers } from "../../sandbox/computers.ts";
import type { NoBackend } from "../../sandbox/sandbox.ts";
import type { Feature } from "../feature.ts";
import { cue } from "./cue.ts";
import type { BrowserNeeds } from "./needs.ts";
import { handOffRoutes } from "./routes.ts";
import { savedSignIns } from "./saved.ts";
import { SignIns } from "./sign-ins.ts";

const name = "browser";
const summary = "a real browser, for pages that need scripts, clicks or a sign-in";
/** The first call may have to start a sandbox, which may pull an image. */
const timeoutMs = 7 * MINUTE;

function tools(needs: BrowserNeeds): Tool[] {
  const browsing = () => import("./browsing.ts");
  return [
    defineTool({
      name: "agent_browser",
      description: `Run the agent-browser command line on this session's browser, such as ["open",URL], ["snapshot","-i"] or ["--help"]. Read ["skills","get","core"] first. After a click that loads a page, run ["wait","--load","networkidle","--timeout","5000"]. Check each outcome, and look at screenshots with view_image.`,
      schema: v.strictObject({ args: v.pipe(v.array(v.string()), v.minLength(1)) }),
      effect: "external",
      timeoutMs,
      maxResultBytes: 40 * 1024,
      consent: async ({ args }, context) => (await browsing()).browsingConsent(needs, args, context),
      run: async ({ args }, context) => (await browsing()).browse(needs, args, context),
    }),
    defineTool({
      name: "browser_login_link",
      description:
        "Sign in to a site: with the user's saved sign-in if they approve, or else by sending them a link. Call it at any log-in; never ask for a password.",
      schema: v.strictObject({
        url: line(2048),
        fresh: v.nullish(described(v.boolean(), "Send a link though a sign-in is saved")),
      }),
      effect: "external",
      timeoutMs,
      consent: async (args, context) => (await browsing()).loginConsent(needs, args, context),
      run: async (args, context) => (await browsing()).login(needs, args, context),
    }),
  ];
}

export function browserFeature(
  services: Omit<BrowserNeeds, "computers" | "signIns">,
  computers: Computers | NoBackend,
): Feature {
  const signIns = new SignIns(services.store.db, services.clock);
  // Saved sign-ins can be listed and forgotten even while there is no browser.
  const saved = savedSignIns(signIns, computers instanceof Computers ? computers : undefined);
  const off = (detail: string, fix?: string): Feature => ({
    name,
    summary,
    tools: [],
    ...saved,
    check: async () => [{ name, status: "off", detail, fix }],
  });
  if (!(computers instanceof Computers)) return off("it needs a sandbox");
  const fix = computers.backend.hostBrowser?.missing();
  if (fix) return off("not installed", fix);
  const needs = { ...services, computers, signIns };
  return {
    name,
    summary,
    cue,
    tools: tools(needs),
    ...saved,
    routes: [...saved.routes, ...handOffRoutes(needs)],
    check: async () => (await import("./driver.ts")).checkBrowser(computers.backend),
  };
}
