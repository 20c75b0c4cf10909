// The browser that a user drives to sign in. It runs in a clean sandbox that no session's command can reach.
import * as v from "valibot";
import { AthenaError, invalid, notFound } from "../../base/errors.ts";
import { seal } from "../../base/seal.ts";
import { webAddress } from "../../base/web-address.ts";
import type { Session } from "../../store/sessions.ts";
import { controlsOf, fieldKind, type Submission, type View } from "./controls.ts";
import { Browser } from "./driver.ts";
import type { BrowserNeeds } from "./needs.ts";
import { type Link, labelOf } from "./sign-ins.ts";
import { siteOf, stateOf } from "./site.ts";

/** The size of a phone, so that sites serve their phone layout. */
const VIEWPORT = { width: 390, height: 700 };
const SETTLE_MS = 4000;

const Address = v.object({ url: v.string() });
const Attribute = v.object({ value: v.nullish(v.string()) });
const Snapshot = v.object({
  origin: v.string(),
  snapshot: v.string(),
  refs: v.optional(v.record(v.string(), v.object({ name: v.optional(v.string(), ""), role: v.string() })), {}),
});

/** Where the browser really is. Both are empty on a blank or error page. */
function placeOf(address: string): { origin: string; site: string } {
  const url = URL.parse(address);
  return url && /^https?:$/.test(url.protocol)
    ? { origin: url.origin, site: siteOf(url.hostname) }
    : { origin: "", site: "" };
}

export class HandOff {
  readonly #browser: Browser;

  constructor(
    private readonly needs: BrowserNeeds,
    private readonly link: Link,
    private readonly session: Session,
    call: { signal: AbortSignal; traceparent: string | undefined },
  ) {
    this.#browser = new Browser(needs.computers.openClean(link.hash, { session, ...call }));
  }

  async #address(): Promise<string> {
    return v.parse(Address, (await this.#browser.batch(["get", "url"]))[0]).url;
  }

  /** What the user types goes only to the origin that they were shown. */
  async #requireOrigin(shown: string): Promise<void> {
    if (placeOf(await this.#address()).origin !== shown)
      throw new AthenaError("conflict", "the browser has moved to another address; check it, and try again");
  }

  /** A click returns before the page that it leads to has loaded. A page that never goes quiet is shown as it stands. */
  async #act(...commands: string[][]): Promise<View> {
    await this.#browser.batch(...commands);
    await this.#browser.run(["wait", "--load", "networkidle", "--timeout", String(SETTLE_MS)], 1024);
    return this.view();
  }

  async view(): Promise<View> {
    const { origin, snapshot, refs } = v.parse(Snapshot, (await this.#browser.batch(["snapshot", "-i"]))[0]);
    const controls = controlsOf(snapshot, refs);
    const fields = controls.filter(({ kind }) => kind === "text");
    const questions = fields.map(({ ref }) => ["get", "attr", `@${ref}`, "type"]);
    const types = fields.length > 0 ? await this.#browser.batch(...questions) : [];
    for (const [index, field] of fields.entries())
      field.kind = fieldKind(field.name, v.parse(Attribute, types[index]).value ?? undefined);
    return { ...placeOf(origin), asked: placeOf(this.link.url).site, controls };
  }

  /** Opens the link's page, unless the user is already somewhere. */
  async start(): Promise<View> {
    return placeOf(await this.#address()).origin ? this.view() : this.open(this.link.url);
  }

  open(url: string): Promise<View> {
    return this.#act(
      ["set", "viewport", String(VIEWPORT.width), String(VIEWPORT.height)],
      ["open", webAddress(url).href],
    );
  }

  async screen(): Promise<{ png: Uint8Array; origin: string }> {
    return { png: await this.#browser.screenshot(), origin: placeOf(await this.#address()).origin };
  }

  /** `x` and `y` are shares of the picture's width and height. */
  click({ x, y }: { x: number; y: number }): Promise<View> {
    const point = [x * VIEWPORT.width, y * VIEWPORT.height].map((at) => String(Math.round(at)));
    return this.#act(["mouse", "move", ...point], ["mouse", "down"], ["mouse", "up"]);
  }

  async type({ origin, text }: { origin: string; text: string }): Promise<View> {
    await this.#requireOrigin(origin);
    return this.#act(["keyboard", "type", text]);
  }

  press(key: string): Promise<View> {
    return this.#act(["press", key]);
  }

  scroll(direction: string): Promise<View> {
    return this.#act(["scroll", direction, String(VIEWPORT.height / 2)]);
  }

  async submit({ origin, fills, button }: Submission): Promise<View> {
    await this.#requireOrigin(origin);
    const ticks = fills.flatMap(({ ref, value }) =>
      typeof value === "boolean" ? [[value ? "check" : "uncheck", `@${ref}`]] : [],
    );
    const texts = fills.flatMap(({ ref, value }) => (typeof value === "string" ? [["fill", `@${ref}`, value]] : []));
    // The last field filled has the focus, so Enter submits its form.
    return this.#act(...ticks, ...texts, button ? ["click", `@${button}`] : ["press", "Enter"]);
  }

  /** Saves the sign-in to the site that the browser is on, lets the link's session use it, and ends the link. */
  async done(shownOrigin: string): Promise<{ site: string }> {
    const { config, store, signIns, delivery, computers } = this.needs;
    await this.#requireOrigin(shownOrigin);
    const { site } = placeOf(shownOrigin);
    const state = stateOf(site, await this.#browser.state());
    if (state === undefined) throw invalid("this site has stored nothing in the browser, so you are not signed in yet");
    const { session } = this;
    const sealed = await seal(config.home, labelOf(session.userId, site), state);
    store.db.transaction((tx) => {
      if (!signIns.useUp(tx, this.link)) throw notFound("this link has been used");
      signIns.allow(tx, session.id, signIns.save(tx, session.userId, site, sealed));
      delivery.post(session, {
        text: `Your sign-in to ${site} is saved, and this chat can use it. Tell me when to carry on.`,
      });
    });
    computers.discard(this.link.hash);
    return { site };
  }
}
