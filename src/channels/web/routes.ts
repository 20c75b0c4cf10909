import { openRoute, type Route } from "../../features/route.ts";
import type { Assets } from "./assets.ts";

/** The app's files hold nothing of any user's, and stay out of memory until a browser asks for one. */
export function pageRoutes(): Route[] {
  let assets: Promise<Assets> | undefined;
  const load = (): Promise<Assets> => (assets ??= import("./assets.ts").then(({ loadAssets }) => loadAssets()));
  return (["/", "/app.js", "/app.css", "/icon.svg"] as const).map((path) =>
    openRoute({
      method: "GET",
      path,
      summary: "A file of the web app",
      handle: async ({ request }) => (await load())[path](request),
    }),
  );
}
