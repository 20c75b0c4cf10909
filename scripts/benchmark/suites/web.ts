// What the web app weighs, and how long Chromium takes to show the end of a long session.
import { startApp } from "../../../test/support/app.ts";
import { installation } from "../../../test/support/binary.ts";
import { defer } from "../../../test/support/cleanup.ts";
import { launchChromium, signedInPage } from "../../../test/support/web.ts";
import { median, type Suite } from "../measure.ts";

const MESSAGES = 10_000;
const ROUNDS = 9;
const REPLY = `Here is **the plan**, with \`code\` and [a link](https://example.com). ${"It runs on for a while. ".repeat(12)}

| Lift | Weight |
|---|--:|
| Bench press | 85 kg |

- One thing
- And another`;

/** Runs in the page. Resolves once the newest message has been painted. */
const WATCH = `window.shown = () => new Promise(function look(resolve) {
  const isThere = document.querySelector(".item:last-child")?.textContent.includes("The last word");
  requestAnimationFrame(() => isThere ? setTimeout(() => resolve(performance.now())) : look(resolve));
}); window.firstShown = shown();`;

export const measure: Suite = async () => {
  const athena = installation();
  const { store, session, close } = await startApp({ home: athena.home, model: athena.model });
  store.db.transaction(() => {
    for (let turn = 1; turn <= MESSAGES / 2; turn++) {
      const content = turn === MESSAGES / 2 ? "The last word" : REPLY;
      store.db.transaction((tx) =>
        store.transcript.append(tx, session.id, null, { role: "user", content: `Question ${turn}`, stamp: "" }),
      );
      store.db.transaction((tx) => store.transcript.append(tx, session.id, null, { role: "assistant", content }));
    }
  });
  await close();
  const { url } = await athena.serve();
  const browser = await launchChromium();
  defer(() => browser.close());
  const page = await signedInPage(browser, athena);

  const fetched = await page.evaluate(() => performance.getEntries().map(({ name }) => name));
  const files = new Set([url, ...fetched.filter((name) => /^http.*\.(js|css|svg)$/.test(name))]);
  let bytes = 0;
  for (const file of files)
    bytes += (await (await fetch(file, { decompress: false, headers: { "accept-encoding": "gzip" } })).bytes()).length;

  await page.addInitScript(WATCH);
  const [loads, clicks]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    await page.goto(`${url}/?round=${round}#/chat/${session.id}`);
    loads.push(await page.evaluate("firstShown"));
    await page.getByRole("link", { name: "New chat" }).click();
    await page.getByRole("heading", { name: "New chat" }).waitFor();
    clicks.push(
      await page.evaluate(`(async () => {
        const start = performance.now();
        document.querySelector(".chats a").click();
        return (await shown()) - start;
      })()`),
    );
  }
  return [
    { name: "the app, gzipped", value: bytes / 1000, unit: "KB", atMost: 150, note: `${files.size} files` },
    { name: "open a 10,000-message session", value: median(clicks), unit: "ms", atMost: 300, note: "click to paint" },
    { name: "the same, with a page load", value: median(loads), unit: "ms", atMost: 300, note: "navigation to paint" },
  ];
};
