import { openRoute, type Route } from "../../features/route.ts";

/** The app's files hold nothing of any user's, and stay out of memory until a browser asks for one. */
export function pageRoutes(): Route[] {
  const files = (["/", "/app.js", "/temml.js", "/temml.css", "/app.css", "/icon.svg"] as const).map((path) =>
    openRoute({
      method: "GET",
      path,
      summary: "A file of the web app",
      handle: async ({ request }) => (await import("./assets.ts")).ASSETS[path](request),
    }),
  );
  const login = openRoute({
    method: "GET",
    path: "/login",
    summary: "Go to the web app, which says how to sign in",
    handle: () => new Response(null, { status: 302, headers: { location: "./" } }),
  });
  return [...files, login];
}
