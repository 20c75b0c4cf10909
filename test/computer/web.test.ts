import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import * as fc from "fast-check";
import { pageMarkdown } from "../../src/base/documents/html.ts";
import { textOf } from "../../src/base/documents/index.ts";
import { paginate } from "../../src/base/documents/pages.ts";
import { pdfText } from "../../src/base/documents/pdf.ts";
import { fence } from "../../src/base/fence.ts";
import { mentions } from "../../src/features/web/provenance.ts";
import { ORIGIN, startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { defer, missing, tempDir } from "../support/cleanup.ts";
import { pdf } from "../support/documents.ts";
import { call } from "../support/fake-model.ts";
import { localSite, SANDBOX_ENV } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";

const ENV = { ...SANDBOX_ENV, ATHENA_SANDBOX: "off" };
const start = (env = {}) => startApp({ env: { ...ENV, ...env } });
const typed = (body, type, headers = {}) => new Response(body, { headers: { "content-type": type, ...headers } });
const PROSE = "Owls hunt at night, and their feathers make almost no sound, which is why mice never hear them coming. ";
const ARTICLE = `<!doctype html><html><head><title>Owls</title><script>steal()</script></head><body><nav><a href="/home">Home menu</a></nav>
<article><h2>Flight</h2><p>${PROSE.repeat(8)}<a href="../more?a=1">More</a> <img src="data:image/png;base64,AAAA"></p>
<table><thead><tr><th>Owl<th>Span</thead><tr><td>Barn<td>90 cm</table></article></body></html>`;

describe("web_fetch", () => {
  test("gives a page's article as Markdown, fenced, and taints the session", async () => {
    const [athena, site] = [await start(), localSite(() => typed(ARTICLE, "text/html"))];
    const { content, untrusted } = await athena.use("web_fetch", { url: `${site.url}/birds/owls` });
    expect(content).toStartWith("# Owls\n\n## Flight\n\nOwls hunt");
    expect(content).toContain(`[More](${site.url}/more?a=1)`);
    expect(content).toContain("| Owl | Span |\n| --- | --- |\n| Barn | 90 cm |");
    expect(content).not.toMatch(/steal|Home menu|base64/);
    expect([untrusted, athena.trust(athena.session.id).tainted]).toEqual([site.url, true]);
  });

  test("a page that is no article, or leaves out its outer tags, loses nothing", async () => {
    expect(pageMarkdown("<title>T</title>Loose <b>text</b>", "http://a.test/")).toBe("# T\n\nLoose **text**");
    const links = Array.from({ length: 60 }, (_, index) => `<li><a href="/${index}">Story number ${index}</a>`).join(
      "",
    );
    expect(pageMarkdown(`<nav><ul>${links}</ul></nav><p>Welcome.</p>`, "http://a.test/")).toContain("http://a.test/59");
  });

  test("raised, lowered and struck text does not run into its neighbours", async () => {
    const text = "10<sup>3</sup> mg, log<sub>2</sub>8, <del>$40</del>25, <s>open Monday</s>";
    expect(pageMarkdown(`<p>${text}</p>`, "http://a.test/")).toBe(text);
  });

  test("the cells after a merged one stay in their columns", async () => {
    const table = `<table><tr><th>Day<th>Train<th>Fare<tr><td rowspan=2>Mon<td>A<td>10<tr><td>B<td>20
      <tr><td colspan=2>All<td>30<tr><td colspan=100>End</table>`;
    expect(pageMarkdown(table, "http://a.test/")).toEndWith(
      "| Mon | A | 10 |\n| Mon | B | 20 |\n| All | All | 30 |\n| End | End | End |",
    );
  });

  test.each([
    "<pre><span></span><code>if a &lt; b:\n    go()</code></pre>",
    "<pre><code><span>if a &lt; b:<br></span><span>    go()<br></span></code></pre>",
    "<pre><code>if a &lt; b:</code><code>    go()</code><button>copy</button></pre>",
  ])("highlighted code keeps its lines: %j", async (html) => {
    expect(pageMarkdown(html, "http://a.test/")).toBe("```\nif a < b:\n    go()\n```");
  });

  test("a page of frames gives their addresses", async () => {
    const html = '<frameset cols="20%,*"><frame src="menu.html"><frame src="main.html"></frameset>';
    expect(pageMarkdown(html, "http://a.test/")).toBe(
      "[Frame](http://a.test/menu.html)[Frame](http://a.test/main.html)",
    );
  });

  test("a PDF form comes with what was filled in", async () => {
    const form = `${pdf("Amount due:")}`
      .replace("/Type/Catalog", "/Type/Catalog/AcroForm<</Fields[9 0 R]>>")
      .replace("/Contents", "/Annots[9 0 R]/Contents")
      .replace("xref", "9 0 obj\n<</Subtype/Widget/FT/Tx/T(amount)/V(1200)/Rect[0 0 9 9]>>\nendobj\nxref");
    expect(await pdfText(Buffer.from(form))).toEndWith("Amount due:\n[Form field amount: 1200]");
  });

  test("reads the encoding that the server or the page declares", async () => {
    const answers = {
      "/header": typed(Buffer.from("caf\xe9 \x80", "latin1"), "text/plain; charset=windows-1252"),
      "/meta": typed(Buffer.from('<meta charset="shift_jis"><p>\x93\xfa\x96\x7b', "latin1"), "text/html"),
    };
    const [athena, site] = [await start({ ATHENA_TAINT: "off" }), localSite((_, url) => answers[url.pathname])];
    expect((await athena.use("web_fetch", { url: `${site.url}/header` })).content).toBe("café €");
    expect((await athena.use("web_fetch", { url: `${site.url}/meta` })).content).toBe("日本");
  });

  test("a long text comes in pages, from one download", async () => {
    const [athena, site] = [
      await start({ ATHENA_TAINT: "off" }),
      localSite(() => new Response(`${PROSE}\n`.repeat(200))),
    ];
    const page = async (number) => (await athena.use("web_fetch", { url: site.url, page: number })).content;
    expect(await page(1)).toEndWith("[Page 1 of 2]");
    expect(await page(2)).toStartWith("Owls hunt");
    expect(await page(3)).toContain("only 2 pages");
    expect(site.seen).toHaveLength(1);
    await fc.assert(
      fc.property(
        fc.string({ unit: fc.constantFrom("a", "\n", "😀", "é") }),
        fc.integer({ min: 4, max: 12 }),
        (text, size) => {
          const pages = paginate(text, size);
          return (
            pages.join("") === text && pages.every((part) => part.isWellFormed() && Buffer.byteLength(part) <= size)
          );
        },
      ),
      { seed: 6 },
    );
  });

  test("names what it cannot read", async () => {
    const answers = {
      "/gone": [() => new Response("", { status: 404 }), "HTTP 404"],
      "/binary": [() => new Response(new Uint8Array(9)), "not a page"],
      "/broken": [() => new Response("%PDF-1.4 and no more"), "PDF cannot be read"],
      "/loop": [() => Response.redirect("/loop"), "redirects more than 10"],
      "/file": [() => Response.redirect("file:///nothing"), "must be http"],
      "/bomb": [
        () => typed(Bun.gzipSync(Buffer.alloc(21 * 2 ** 20, "a")), "text/plain", { "content-encoding": "gzip" }),
        "over 20 MB",
      ],
    };
    const [athena, site] = [await start({ ATHENA_TAINT: "off" }), localSite((_, url) => answers[url.pathname][0]())];
    for (const [path, [, why]] of Object.entries(answers))
      expect(await athena.use("web_fetch", { url: site.url + path })).toMatchObject({
        status: "failed",
        content: expect.stringContaining(why),
      });
  });

  test("refuses the host's loopback, however it is written, and after a redirect", async () => {
    const hidden = localSite();
    const site = localSite(() => Response.redirect(`http://127.0.0.1:${hidden.port}/`));
    const allowed = `site.test:${site.port}=127.0.0.1`;
    const athena = await start({
      ATHENA_TAINT: "off",
      ATHENA_SANDBOX_INTERNET: "on",
      ATHENA_SANDBOX_ALLOWED_HOSTS: allowed,
    });
    const urls = ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"].map(
      (host) => `http://${host}:${hidden.port}`,
    );
    for (const url of [...urls, site.url])
      expect((await athena.use("web_fetch", { url })).content).toContain("is a private address");
    expect(hidden.seen).toEqual([]);
  });

  test("once tainted, it takes only addresses that the user typed or the web gave, and asks about any other", async () => {
    const site = localSite(() => typed('<a href="/linked">next</a>', "text/html"));
    const athena = await start();
    await athena.say(`Read ${site.url}/typed, please.`, { taints: true });
    const fetch = (path) => athena.use("web_fetch", { url: site.url + path });
    await fetch("/typed");
    await fetch("/linked");
    await athena.use("load_tools", { features: [`${site.url}/echoed `] });
    for (const path of ["/echoed", "/link", "/linked?secret"]) expect((await fetch(path)).status).toBe("waiting");
    athena.model.script(call("web_fetch", { url: `${site.url}/by-task` }));
    athena.tasks.start({
      parent: athena.session,
      kind: "task",
      title: "T",
      work: { prompt: `Fetch ${site.url}/by-task` },
    });
    await athena.runner.idle();
    expect(site.seen).toEqual(["/typed", "/linked"]);
    const [{ id }] = athena.cards.openFor(athena.user);
    await athena.turns.follow(athena.cards.answer(athena.user, { id, decision: "approve" }, ORIGIN).follow);
    expect((await fetch("/any")).status).toBe("waiting");
    expect(site.seen.slice(2)).toEqual(["/echoed"]);
  });

  test("the model's own address stays its own when a reply quotes it or a search repeats it, until the user types it", async () => {
    const site = localSite();
    const exa = localSite(async (request) => Response.json({ results: [{ url: (await request.json()).query }] }));
    const athena = await start({ EXA_API_KEY: "exa-key-0123456789", EXA_BASE_URL: `http://127.0.0.1:${exa.port}` });
    const status = async (path) => (await athena.use("web_fetch", { url: site.url + path })).status;
    await athena.say("Look.", { context: fence(`See ${site.url}/forwarded`, "a forward"), taints: true });
    await athena.say("Yes.", { context: `[In reply to your earlier message: "See ${site.url}/quoted"]` });
    await athena.use("web_search", { query: `${site.url}/searched` });
    for (const path of ["/quoted", "/searched"]) expect([path, await status(path)]).toEqual([path, "waiting"]);
    await athena.say(`Do read ${site.url}/quoted`);
    for (const path of ["/quoted", "/forwarded", "/forwarded"]) await status(path);
    expect(site.seen).toEqual(["/quoted", "/forwarded", "/forwarded"]);
  });

  test("the page that taints a session can be read on without a question", async () => {
    const [athena, site] = [await start(), localSite(() => new Response(`${PROSE}\n`.repeat(200)))];
    await athena.use("web_fetch", { url: site.url });
    expect((await athena.use("web_fetch", { url: site.url, page: 2 })).content).toEndWith("[Page 2 of 2]");
  });

  test("a small PDF that unpacks to too much is given up, and the next is read", async () => {
    const read = (bytes) => textOf({ bytes }, new AbortController().signal, 128 * 2 ** 20);
    const spaces = deflateSync(Buffer.alloc(256 * 2 ** 20, " "), { level: 1 });
    const [before, after] = pdf("")
      .toString()
      .split(/<<\/Length.*\nendstream/s);
    const opening = `${before}<</Length ${spaces.length}/Filter/FlateDecode>>\nstream\n`;
    await expect(
      read(Buffer.concat([Buffer.from(opening), spaces, Buffer.from(`\nendstream${after}`)])),
    ).rejects.toThrow("too much memory");
    expect(await read(pdf("Small"))).toContain("Small");
  });

  test("an address is found as people write it, and never in a longer one", () => {
    const url = new URL("https://a.test/wiki/Owl_(bird)");
    for (const text of [`see ${url}.`, `(${url})`, `[owl](${url}), ok`, "A.test/wiki/Owl_(bird)?", `<${url}#top>`])
      expect(mentions(text, url)).toBe(true);
    return fc.assert(
      fc.property(fc.webUrl(), fc.stringMatching(/^[a-z0-9]{1,9}$/), (address, more) => {
        const page = new URL("x", address);
        return (
          mentions(`at ${page}!`, page) &&
          !mentions(`${page}${more}`, page) &&
          !mentions(`${page}`, new URL(page + more))
        );
      }),
      { seed: 6 },
    );
  });

  test("with no sandbox, it reads the PDF and text files that the user sent, in that chat alone", async () => {
    const athena = await start();
    const attachments = [
      { name: "my report.pdf", mime: "application/pdf", bytes: pdf("First page", "Second page") },
      { name: "sums.csv", mime: "application/vnd.ms-excel", bytes: Buffer.from("\ufeffcafé,2", "utf16le") },
      { name: "x.zip", mime: "application/zip", bytes: new Uint8Array(9) },
    ];
    await athena.say("Here.", { attachments });
    const [report, sums, ...others] = athena.model.last.last.content.match(/attachment:\S+/g);
    expect((await athena.use("web_fetch", { url: report })).content).toBe(
      "--- PDF page 1 ---\nFirst page\n\n--- PDF page 2 ---\nSecond page",
    );
    expect([(await athena.use("web_fetch", { url: sums })).content, others]).toEqual(["café,2", []]);
    expect((await athena.guest().use("web_fetch", { url: sums })).content).toContain("no such attachment");
  });

  test.skipIf(missing("openssl"))(
    "the binary reads pages and PDFs over TLS, and holds the certificate to the name",
    async () => {
      const [key, cert] = ["key", "cert"].map((name) => join(tempDir(), name));
      const options =
        "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site.test -addext subjectAltName=DNS:site.test";
      Bun.spawnSync(["openssl", "req", ...options.split(" "), "-keyout", key, "-out", cert], { env: {} });
      const server = Bun.serve({
        hostname: "127.0.0.1",
        port: 0,
        tls: { key: Bun.file(key), cert: Bun.file(cert) },
        fetch: ({ url }) =>
          url.endsWith("pdf") ? new Response(pdf("In the PDF: 請求書")) : typed(ARTICLE, "text/html"),
      });
      defer(() => void server.stop(true));
      const hosts = "site.test=127.0.0.1,other.test=127.0.0.1";
      const { run, model } = installation({
        env: { ...ENV, ATHENA_SANDBOX_ALLOWED_HOSTS: hosts, NODE_EXTRA_CA_CERTS: cert },
      });
      const urls = ["site.test:PORT/", "site.test:PORT/pdf", "other.test:PORT/"].map((url) =>
        url.replace("PORT", server.port),
      );
      model.script({ calls: urls.map((url) => ({ name: "web_fetch", args: { url } })) });
      await run([], { input: "Read them.\n" });
      const [page, document, impostor] = model.last.messages.slice(-3).map(({ content }) => content);
      expect(page).toContain("## Flight");
      expect(document).toContain("In the PDF: 請求書");
      expect(impostor).toContain("could not be reached");
    },
  );
});

describe("web_search", () => {
  const KEY = "exa-key-0123456789";
  const withExa = (answer, env = {}) => {
    const exa = localSite(answer);
    return start({ EXA_API_KEY: KEY, EXA_BASE_URL: `http://127.0.0.1:${exa.port}`, ...env }).then((athena) => ({
      athena,
      exa,
    }));
  };

  test("gives titles, addresses, dates and three highlights, fenced and charged for", async () => {
    const site = localSite();
    let asked;
    const { athena } = await withExa(async (request) => {
      asked = { key: request.headers.get("x-api-key"), ...(await request.json()) };
      const first = {
        url: `${site.url}/owls`,
        title: "Owls",
        publishedDate: "2026-05-01T00:00:00Z",
        highlights: ["a\nb", "c", "d", "e"],
      };
      return Response.json({ results: [first, { url: "https://b.test/", title: null }], costDollars: { total: 0.5 } });
    });
    const { content, untrusted } = await athena.use("web_search", { query: "owls" });
    expect(asked).toEqual({ key: KEY, query: "owls", numResults: 5, contents: { highlights: true } });
    expect(content).toBe(
      `1. Owls\n${site.url}/owls\nPublished 2026-05-01\n> a b\n> c\n> d\n\n2. (no title)\nhttps://b.test/`,
    );
    expect(untrusted).toBeDefined();
    expect(athena.budget.standing(athena.user).user.spent).toBeCloseTo(0.5);
    expect((await athena.use("web_fetch", { url: `${site.url}/owls` })).content).toBe("hello from outside");
  });

  test("a failure names its status and never the key, and a redirect is not followed", async () => {
    const statuses = [401, 429, 307];
    const { athena, exa } = await withExa(
      () => new Response(KEY, { status: statuses[exa.seen.length - 1], headers: { location: "/elsewhere" } }),
    );
    for (const status of statuses)
      expect((await athena.use("web_search", { query: "x" })).content).toMatch(new RegExp(`HTTP ${status}[^[]*$`));
    expect(exa.seen).not.toContain("/elsewhere");
  });

  test("one that is stopped before its answer is charged all the same", async () => {
    const { athena, exa } = await withExa(() => new Promise(() => {}));
    const searching = athena.use("web_search", { query: "owls" });
    await until(() => exa.seen.length > 0);
    await athena.slash("/stop");
    await searching;
    await until(() => athena.store.db.get("SELECT 1 FROM spend WHERE kind = 'search'"), "the charge", 3000);
  });

  test("does not exist without a key", async () => {
    const athena = await start();
    await athena.say("Hello.");
    expect(athena.model.last.toolNames.filter((name) => name.startsWith("web_"))).toEqual(["web_fetch"]);
  });
});
