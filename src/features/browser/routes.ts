// The hand-off page's routes. The token in the path is their only credential.
import * as v from "valibot";
import { notFound } from "../../base/errors.ts";
import { amount } from "../../base/fields.ts";
import { openRoute, type Route, type RouteCall } from "../route.ts";
import { Submission, text, View } from "./controls.ts";
import type { HandOff } from "./hand-off.ts";
import { type BrowserNeeds, traced } from "./needs.ts";

const BASE = "/browser/:token";
const NO_STORE = { "cache-control": "no-store" };
const KEYS = ["Enter", "Tab", "Backspace", "Escape", "ArrowUp", "ArrowDown"];

export function handOffRoutes(needs: BrowserNeeds): Route[] {
  const handOff = async (call: Omit<RouteCall, "query">, traceparent = call.traceparent): Promise<HandOff> => {
    const link = needs.signIns.link(call.param("token"));
    const session = link && needs.store.sessions.find(link.sessionId);
    if (!link || !session) throw notFound("this link has expired or has been used; ask for a new one");
    return new (await import("./hand-off.ts")).HandOff(needs, link, session, {
      signal: call.request.signal,
      traceparent,
    });
  };

  /** Makes the routes that act on the browser and give this `answer`. */
  const actionsGiving =
    <Answer>(answer: v.GenericSchema<Answer>) =>
    <Body>(
      name: string,
      summary: string,
      body: v.GenericSchema<unknown, Body> | undefined,
      act: (hands: HandOff, body: Body) => Promise<Answer>,
    ): Route =>
      openRoute({
        method: "POST",
        path: `${BASE}/${name}`,
        summary,
        body,
        answer,
        handle: (call) =>
          traced(needs, `sign-in ${name}`, call.traceparent, async (parent) =>
            act(await handOff(call, parent), call.body),
          ),
      });
  const action = actionsGiving(View);
  const finish = actionsGiving(v.object({ site: v.string() }));

  return [
    openRoute({
      method: "GET",
      path: BASE,
      summary: "The page on which a user signs in to a site",
      produces: ["text/html"],
      // It starts nothing, so a link preview does no harm.
      handle: async ({ param }) =>
        (await import("./page.ts")).handOffPage(needs.signIns.link(param("token")) !== undefined),
    }),
    openRoute({
      method: "GET",
      path: `${BASE}/controls`,
      summary: "The site's origin, fields and buttons",
      answer: View,
      handle: async (call) => Response.json(await (await handOff(call)).view(), { headers: NO_STORE }),
    }),
    openRoute({
      method: "GET",
      path: `${BASE}/screen`,
      summary: "A picture of the browser",
      produces: ["image/png"],
      async handle(call) {
        const { png, origin } = await (await handOff(call)).screen();
        return new Response(png, { headers: { ...NO_STORE, "content-type": "image/png", "x-origin": origin } });
      },
    }),
    action("start", "Open the link's page", undefined, (hands) => hands.start()),
    action("submit", "Fill the fields, then press a button or Enter", Submission, (hands, body) => hands.submit(body)),
    action("click", "Tap the picture", v.object({ x: amount(0, 1), y: amount(0, 1) }), (hands, body) =>
      hands.click(body),
    ),
    action("type", "Type into whatever has the focus", v.object({ origin: text, text }), (hands, body) =>
      hands.type(body),
    ),
    action("press", "Press a key", v.object({ key: v.picklist(KEYS) }), (hands, { key }) => hands.press(key)),
    action("scroll", "Scroll", v.object({ direction: v.picklist(["up", "down"]) }), (hands, { direction }) =>
      hands.scroll(direction),
    ),
    action("open", "Open an address", v.object({ url: v.string() }), (hands, { url }) => hands.open(url)),
    finish("done", "Save the sign-in and end the link", v.object({ origin: text }), (hands, { origin }) =>
      hands.done(origin),
    ),
  ];
}
