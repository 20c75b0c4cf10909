// What the two tools do.

import { invalid } from "../../base/errors.ts";
import { includesAddress } from "../../base/reach.ts";
import { unseal } from "../../base/seal.ts";
import { tryWebAddress, webAddress } from "../../base/web-address.ts";
import { type ToolContext, ToolResult } from "../../engine/tools/tool.ts";
import { openingConsent } from "../../engine/tools/way-out.ts";
import type { Consent } from "../../store/approvals.ts";
import { Browser } from "./driver.ts";
import { type BrowserNeeds, traced } from "./needs.ts";
import { labelOf } from "./sign-ins.ts";
import { siteOf } from "./site.ts";

const OUTPUT_BYTES = 15 * 1024;
const GUIDE_BYTES = 39 * 1024;
const GUIDES = new Set(["skills", "--help", "-h", "--version"]);
/** Commands that only look at the open page. The list spares a question; it is the proxy that keeps the network closed. */
const LOOKING = new Set([
  "snapshot",
  "screenshot",
  "pdf",
  "get",
  "is",
  "scroll",
  "scrollintoview",
  "wait",
  "console",
  "errors",
  "close",
]);
const LOST = "The browser had ended, so its pages and cookies are gone.";
const REFUSED = "The network is closed, so parts of the page may not have loaded. Reloading asks the user to open it.";

/** Nobody is there to answer a task, so it browses its own sites unasked, and the proxy holds it to them. */
function staysWithin(sites: readonly string[], [command, target = ""]: readonly string[]): boolean {
  if (command !== "open") return command !== "reload" && sites.length > 0;
  const address = tryWebAddress(target);
  return address !== undefined && includesAddress(sites, address);
}

export function browsingConsent(
  { computers }: BrowserNeeds,
  args: readonly string[],
  { session }: ToolContext,
): Consent | undefined {
  const [command = ""] = args;
  const { online, sites } = computers.scopeOf(session.id);
  const needsNoMore =
    GUIDES.has(command) || LOOKING.has(command) || (session.reach !== null && staysWithin(sites, args));
  return online || (needsNoMore && computers.backend.guardsNetwork)
    ? undefined
    : openingConsent(`Run in the browser: ${JSON.stringify(args)}`);
}

/** Brings the browser up to date with the sign-ins that the user has let this session use. Gives notes for the model. */
async function prepare(
  { signIns, config }: BrowserNeeds,
  browser: Browser,
  { user, session }: ToolContext,
): Promise<string[]> {
  const { lost, holds } = await browser.probe();
  const notes = lost ? [LOST] : [];
  if (!browser.computer.online) return notes;
  for (const { id, site, sealed } of signIns.usedBy(session.id).filter((signIn) => !holds(signIn.id))) {
    const state = await unseal(config.home, labelOf(user.id, site), sealed);
    if (state === undefined || !(await browser.load(id, state)))
      notes.push(`The saved sign-in to ${site} could not be loaded. Call browser_login_link again for a new one.`);
  }
  return notes;
}

export function browse(needs: BrowserNeeds, args: readonly string[], context: ToolContext): Promise<ToolResult> {
  const [command = ""] = args;
  return traced(needs, /^[a-z-]{1,20}$/.test(command) ? command : "other", context.traceparent, async (traceparent) => {
    const browser = new Browser(needs.computers.open({ ...context, traceparent }));
    const isGuide = command === "skills" ? args[1] === "get" : GUIDES.has(command) && args.length === 1;
    const notes = isGuide ? [] : await prepare(needs, browser, context);
    const ran = await browser.run(args, isGuide ? GUIDE_BYTES : OUTPUT_BYTES);
    const text = browser.computer.report(ran, ...notes, ...(ran.refused && !isGuide ? [REFUSED] : []));
    const taints = needs.computers.taint.isTainted(context.user.id);
    return new ToolResult(text, isGuide && ran.exitCode === 0 ? {} : { untrusted: "the browser", taints });
  });
}

export interface LoginArgs {
  url: string;
  fresh?: boolean | null;
}

export function loginConsent(
  { signIns, computers, store }: BrowserNeeds,
  args: LoginArgs,
  { user, session }: ToolContext,
): Consent | undefined {
  if (store.users.isGroup(user))
    throw invalid("A sign-in link is never posted in a group. The user can sign in from a private chat with you.");
  const url = webAddress(args.url);
  const site = siteOf(url.hostname);
  const saved = args.fresh ? undefined : signIns.unused(user.id, site, session.id);
  if (saved === undefined)
    return computers.taint.online(session.id) ? undefined : openingConsent(`Make a link for signing in at ${url.href}`);
  const action = `Use your saved sign-in to ${site} in this session, and open ${url.href}. The model can then do there whatever you can.`;
  return { ...openingConsent(action), payload: saved };
}

async function linkBase({ config, findServer }: BrowserNeeds): Promise<string> {
  const server = await findServer();
  if (!config.ATHENA_PUBLIC_URL && /\/\/(0\.0\.0\.0|\[::\]):/.test(server))
    throw invalid(
      "Athena listens on every address, so the operator must set ATHENA_PUBLIC_URL for a link to have one.",
    );
  return config.ATHENA_PUBLIC_URL ?? server;
}

export async function login(needs: BrowserNeeds, args: LoginArgs, context: ToolContext): Promise<ToolResult | string> {
  const { user, session, approved } = context;
  const url = webAddress(args.url);
  const site = siteOf(url.hostname);
  const saved = needs.signIns.unused(user.id, site, session.id);
  if (saved !== undefined && approved?.payload === saved) {
    needs.store.db.transaction((tx) => needs.signIns.allow(tx, session.id, saved));
    const { text, options } = await browse(needs, ["open", url.href], context);
    return new ToolResult(
      `${text}\n[The saved sign-in is in use. If the site still asks for one, call this tool again.]`,
      options,
    );
  }
  const link = `${await linkBase(needs)}/browser/${needs.signIns.addLink(session.id, url.href)}`;
  context.notify(
    `Sign in to ${url.host} here:\n${link}\n\nThe link works for an hour, or until you press Done. The model does not see what you type.`,
  );
  return "The user has been sent a link for signing in. You do not have it. End your turn; they will say when they are done.";
}
