import { dirname, join } from "node:path";
import { bundleClient, type ClientFiles } from "./bundle.ts";

/** Nothing is loaded from, sent to or framed by anywhere else, and no inline script or style runs. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  // The few letters that the formulas' styles carry within them.
  "font-src data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

function asset(type: string, text: string): (request: Request) => Response {
  const etag = `W/"${Bun.hash(text).toString(36)}"`;
  const gzipped = Bun.gzipSync(text);
  const headers = {
    etag,
    vary: "accept-encoding",
    "cache-control": "no-cache",
    "content-type": `${type}; charset=utf-8`,
    "content-security-policy": POLICY,
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
  };
  return (request) => {
    if (request.headers.get("if-none-match") === etag) return new Response(null, { status: 304, headers });
    if (!request.headers.get("accept-encoding")?.includes("gzip")) return new Response(text, { headers });
    return new Response(gzipped, { headers: { ...headers, "content-encoding": "gzip" } });
  };
}

/** The binary holds the files ready made. */
const files: ClientFiles = Bun.isStandaloneExecutable
  ? await Bun.file(join(dirname(Bun.main), "client.json")).json()
  : bundleClient();

export const ASSETS = {
  "/": asset("text/html", files.page),
  "/app.js": asset("text/javascript", files.script),
  "/temml.js": asset("text/javascript", files.formulaScript),
  "/temml.css": asset("text/css", files.formulaStyles),
  "/app.css": asset("text/css", files.styles),
  "/icon.svg": asset("image/svg+xml", files.icon),
};
