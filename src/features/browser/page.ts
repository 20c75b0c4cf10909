// The hand-off page. It holds nothing of the site's or the model's: its script puts those in as text.
import { randomSecret } from "../../base/random.ts";
import theme from "../../base/theme.css" with { type: "text" };
// oxlint-disable-next-line import/default -- imported as text
import script from "./page.client.js" with { type: "text" };
import style from "./page.css" with { type: "text" };

const WORKING = `
<header class="card">
  <h1 class="muted">You are signing in to</h1>
  <p id="origin" aria-live="polite">…</p>
  <p id="caution" hidden></p>
</header>
<p id="problem" class="error" role="alert" hidden></p>
<p id="status" class="muted" role="status"></p>
<fieldset id="work">
  <form id="form" class="card" hidden>
    <div id="fields" class="stack"></div>
    <div id="buttons" class="stack"></div>
    <div id="links" class="row"></div>
  </form>
  <section class="card stack">
    <button id="done" type="button">Done</button>
    <p class="muted">Press it once you are signed in. It saves your sign-in to <b id="site">this site</b>, and lets the chat that asked act as you there. The model never sees what you type.</p>
  </section>
  <img id="screen" alt="The site as the browser shows it. Tap to click." hidden>
  <details class="card">
    <summary>More controls</summary>
    <div class="stack">
      <form id="type" class="row"><input name="text" type="password" autocomplete="off" aria-label="Text to type where you tapped" placeholder="Type where you tapped" required><button>Type</button></form>
      <div class="row">
        <button type="button" data-key="Enter">Enter</button>
        <button type="button" data-key="Tab">Tab</button>
        <button type="button" data-key="Backspace">Backspace</button>
        <button type="button" data-key="Escape">Esc</button>
        <button type="button" data-scroll="up">Scroll up</button>
        <button type="button" data-scroll="down">Scroll down</button>
        <button type="button" id="refresh">List the fields again</button>
      </div>
      <form id="open" class="row"><input name="url" inputmode="url" autocapitalize="off" aria-label="Address to open" placeholder="Address to open" required><button>Open</button></form>
    </div>
  </details>
</fieldset>`;

const DEAD = `<section class="card stack"><h1>This link no longer works</h1><p>A link lasts an hour, or until Done is pressed. Ask in the chat for a new one.</p></section>`;

export function handOffPage(alive: boolean): Response {
  const nonce = randomSecret();
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in · Athena</title>
<style nonce="${nonce}">${theme}${style}</style>
<main>${alive ? WORKING : DEAD}</main>
${alive ? `<script type="module" nonce="${nonce}">${script}</script>` : ""}`;
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; img-src blob:; connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'`;
  return new Response(html, {
    status: alive ? 200 : 404,
    headers: {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": policy,
      "referrer-policy": "no-referrer",
      "cache-control": "no-store",
    },
  });
}
