import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { pageMarkdown } from "../../src/base/documents/html.ts";
import { pageTarget } from "../../src/features/web/redirects.ts";
import { startApp } from "../support/app.ts";
import { localSite, SANDBOX_ENV } from "../support/sandbox.ts";

const HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>";
const markdown = (html) => pageMarkdown(`<p>${html}</p>`, "http://a.test/");
const page = (html, headers) => new Response(html, { headers: { "content-type": "text/html", ...headers } });
const redirect = (location, headers) => new Response("", { status: 302, headers: { location, ...headers } });

async function fetcher(env) {
  const athena = await startApp({ env: { ...SANDBOX_ENV, ATHENA_SANDBOX: "off", ATHENA_TAINT: "off", ...env } });
  return async (url) => (await athena.use("web_fetch", { url })).content;
}

test.each([
  [`<math>${HALF}</math>`, "1/2"],
  [`3<math>${HALF}</math>`, "3 1/2"],
  [`<math><mn>3</mn>${HALF}<mi>x</mi></math>`, "3 1/2 x"],
  ["<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn></msqrt></mfrac></math>", "(a+1)/(√2)"],
  ["<math><msubsup><mi>x</mi><mi>i</mi><mn>10</mn></msubsup></math>", "x_i^10"],
  ["<math><mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr></mtable></math>", "[1, 2]"],
  [`<mml:math>${HALF.replace(/m(?=frac|n)/g, "mml:m")}</mml:math>`, "1/2"],
  [
    `<span class="mwe-math-element"><span style="display: none"><math>${HALF}</math></span><img src="/a"></span>`,
    "1/2",
  ],
  [
    '<span class="katex"><math><annotation encoding="application/x-tex">a^2</annotation></math><b>a2</b></span>',
    "$a^2$",
  ],
  ['<script type="math/tex">a<b</script>', "$a<b$"],
])("the formula %s reads as %s", (html, text) => expect(markdown(html)).toBe(text));

test("no number in a formula is dropped or run into another", () => {
  const tags = fc.constantFrom("mfrac", "msup", "msub", "mroot", "mrow", "msqrt", "mfenced", "mtr", "mstyle");
  const { formula } = fc.letrec((tie) => ({
    formula: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("<mn>7</mn>"),
      fc.tuple(tags, tie("formula"), tie("formula")).map(([tag, a, b]) => `<${tag}>${a}${b}</${tag}>`),
    ),
  }));
  const keepsAll = (xml) => expect(markdown(`<math>${xml}</math>`).match(/7+/g)).toEqual(xml.match(/7/g));
  return fc.assert(fc.property(formula, keepsAll), { seed: 20, numRuns: 50 });
});

test("a refresh gives its address, however it is spelled", () => {
  const spelling = fc.constantFrom("0;url=@", "3; URL='@'", "0, @", " 0.5 ; url = @");
  const isFound = (form, url) => {
    const content = Bun.escapeHTML(form.replace("@", () => url));
    return pageTarget(Buffer.from(`<META HTTP-EQUIV="Refresh" content="${content}">`)) === url;
  };
  return fc.assert(
    fc.property(
      spelling,
      fc.webUrl().filter((url) => !url.includes("'")),
      isFound,
    ),
    { seed: 20 },
  );
});

test("web_fetch follows the ordinary ways of redirecting, and stays on a page that is there to be read", async () => {
  const gate = (refusal) => (request) => (request.headers.get("cookie") === "seen=1" ? page("Arrived") : refusal());
  const forwarding = {
    "/cookie": gate(() => redirect("/cookie", { "set-cookie": "seen=1; Path=/" })),
    "/reload": gate(() => page("Wait", { refresh: "0; url=/reload", "set-cookie": "seen=1" })),
    "/header": () => page("Wait", { refresh: "0; url=/%C3%A9" }),
    "/meta": () => page('<meta http-equiv="refresh" content="0; url=/é">'),
    "/script": () => page('<script>window.location.href = "/é";</script>'),
    "/raw": () => redirect("/\xc3\xa9"),
  };
  const staying = {
    "/slow": () => page('<meta http-equiv="refresh" content="600; url=/é">Stayed'),
    "/self": () => page('<meta http-equiv="refresh" content="5; url=/self">Stayed'),
    "/app": () => page('<meta http-equiv="refresh" content="0; url=app://open">Stayed'),
    "/long": () => page(`<noscript><meta http-equiv="refresh" content="0; url=/é"></noscript>${"Stayed ".repeat(99)}`),
  };
  const answers = { ...forwarding, ...staying, "/%C3%A9": () => page("Arrived") };
  const [fetch, site] = [await fetcher(), localSite((request, url) => answers[url.pathname](request))];
  for (const path of Object.keys(forwarding)) expect(path + (await fetch(site.url + path))).toEndWith("Arrived");
  for (const path of Object.keys(staying)) expect(path + (await fetch(site.url + path))).toEndWith("Stayed");
});

test("a cookie goes to no other site and no later fetch, and a refresh is checked like any hop", async () => {
  const cookies = [];
  const hidden = localSite();
  const site = localSite((request, { pathname, port }) => {
    cookies.push(request.headers.get("cookie"));
    if (pathname === "/") return redirect(`http://other.test:${port}/next`, { "set-cookie": "id=1" });
    return page(`<meta http-equiv="refresh" content="0; url=http://127.0.0.1:${hidden.port}/">`);
  });
  const fetch = await fetcher({
    ATHENA_SANDBOX_INTERNET: "on",
    ATHENA_SANDBOX_ALLOWED_HOSTS: "site.test=127.0.0.1,other.test=127.0.0.1",
  });
  for (const _ of [1, 2]) expect(await fetch(site.url)).toContain("is a private address");
  expect([cookies, hidden.seen]).toEqual([[null, null, null, null], []]);
});

test("a page's drawings and embedded pages are said to be missing, but not its icons and trackers", () => {
  expect(markdown('Sales<svg><text>5</text></svg><iframe src="/map"></iframe><iframe srcdoc="a"></iframe>')).toBe(
    "[Missing from this text: drawings, the embedded page <http://a.test/map>, embedded pages.]\n\nSales",
  );
  const trackers = '<noscript><iframe src="/t"></iframe></noscript><iframe width="0" src="/t"></iframe>';
  expect(markdown(`Sales<button><svg></svg></button><svg aria-hidden="true"></svg>${trackers}`)).toBe("Sales");
});
