import { test as anyTest, describe, expect } from "bun:test";
import * as fc from "fast-check";
import { HOUR } from "../../src/base/clock.ts";
import { includesAddress, trySite } from "../../src/base/reach.ts";
import { browsingConsent } from "../../src/features/browser/browsing.ts";
import { openComputers } from "../../src/sandbox/computers.ts";
import { manualClock, ORIGIN, startApp } from "../support/app.ts";
import { call } from "../support/fake-model.ts";
import { localSite, NO_BUBBLEWRAP, SANDBOX_ENV } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";

const test = anyTest.skipIf(NO_BUBBLEWRAP);
const HOSTS = ["site.test", "other.test", "sub.site.test"].map((name) => `${name}=127.0.0.1`).join(",");
const elsewhere = (site, host = "other.test") => site.url.replace("site.test", host);

async function start({ tainted = true, ...options } = {}) {
  const athena = await startApp({ env: { ...SANDBOX_ENV, ATHENA_SANDBOX_ALLOWED_HOSTS: HOSTS }, ...options });
  if (tainted) athena.store.sessions.taint(athena.session.id);
  const cards = () => athena.cards.openFor(athena.user);
  return {
    ...athena,
    waiting: cards,
    /** Answers the newest card, and gives what the model was told of its call. */
    async answer(decision = "approve") {
      await athena.turns.follow(athena.cards.answer(athena.user, { id: cards().at(-1).id, decision }, ORIGIN).follow);
      return athena.entries().findLast(({ role }) => role === "tool").content;
    },
  };
}

describe("a site's name", () => {
  anyTest("is one exact host, however it is written", () => {
    const written = [
      "Example.COM.",
      "https://example.com/a?b",
      "example.com:8080",
      "bücher.test",
      "0x7f.1",
      "[::1]:81",
    ];
    expect(written.map(trySite)).toEqual([
      "example.com",
      "example.com",
      "example.com:8080",
      "xn--bcher-kva.test",
      "127.0.0.1",
      "[::1]:81",
    ]);
    for (const text of ["*", "*.example.com", "a.test,b.test", "a.test b.test", "a.test@b.test", "", "ftp://a.test"])
      expect([text, trySite(text)]).toEqual([text, undefined]);
  });

  anyTest("covers its own host, and no other", async () => {
    await fc.assert(
      fc.property(fc.domain(), fc.domain(), fc.string(), (one, other, junk) => {
        const site = trySite(one);
        fc.pre(site !== undefined && URL.canParse(`https://${other}`));
        const covers = (host) => includesAddress([site], new URL(`https://${host}/`));
        expect([one, `${one}:8443`, `a.${one}`, `${one}.a`, other].map(covers)).toEqual([
          true,
          true,
          false,
          false,
          one === other,
        ]);
        expect(trySite(junk) ?? "").not.toMatch(/[\s,*/@]/);
      }),
      { seed: 21 },
    );
    expect(includesAddress(["a.test:8080"], new URL("http://a.test/"))).toBe(false);
  });
});

describe("a command", () => {
  test("has an approved site for that call alone, and is told of each host that it was refused", async () => {
    const athena = await start();
    const site = localSite((_, { pathname }) =>
      pathname === "/hop" ? Response.redirect(`${elsewhere(site)}/far`) : new Response("ok"),
    );
    const command = `curl -sL ${site.url}/hop ${elsewhere(site, "sub.site.test")}/sub`;
    const { outputs } = await athena.use("shell", { command, sites: ["site.test"] });
    expect(outputs[0]).toMatchObject({
      always: true,
      summary: expect.stringMatching(/^Sites: site.test\nOn a shared host.*\nRun in bash:/),
    });
    expect(await athena.answer()).toContain(`sites: ["other.test:${site.port}","sub.site.test:${site.port}"]`);
    await athena.use("shell", { command: `curl -s ${site.url}/after` });
    expect(site.seen).toEqual(["/hop"]);
  });

  test("needs no card after Always allow, in any chat of that user, until it is revoked", async () => {
    const [athena, site] = [await start(), localSite()];
    const get = (who, path) => who.use("shell", { command: `curl -s ${site.url}${path}`, sites: ["site.test"] });
    await get(athena, "/1");
    await athena.answer("always");
    await get(athena.as(athena.user, "another"), "/2");
    await athena.use("web_fetch", { url: `${site.url}/3` });
    const guest = athena.guest();
    athena.store.sessions.taint(guest.session.id);
    expect((await get(guest, "/guest")).status).toBe("waiting");
    expect((await athena.slash("/approvals")).text).toContain("Always allowed: site:site.test");
    expect((await athena.slash("/approvals revoke Site.test")).text).toStartWith("Revoked");
    expect((await get(athena, "/revoked")).status).toBe("waiting");
    expect(site.seen).toEqual(["/1", "/2", "/3"]);
  });

  test("cannot name another site in the Host of a plain request", async () => {
    const [athena, site] = [await start(), localSite((request) => new Response(request.headers.get("host")))];
    athena.store.users.grant(athena.user, "site:site.test");
    const { content } = await athena.use("shell", { command: `curl -s -H 'Host: other.test' ${site.url}` });
    expect(content).toBe(`site.test:${site.port}`);
  });

  test("left in the background loses its connection when the site is revoked", async () => {
    let isCut = false;
    const site = localSite(({ signal }) => new Promise(() => signal.addEventListener("abort", () => (isCut = true))));
    const athena = await start();
    athena.store.users.grant(athena.user, "site:site.test");
    await athena.use("shell", { command: `curl -sp ${site.url} >/dev/null 2>&1 &` });
    await until(() => site.seen.length === 1);
    await athena.use("shell", { command: "true" });
    expect(isCut).toBe(false);
    await athena.slash("/approvals revoke site.test");
    await until(() => isCut);
  });

  test("with a wildcard is refused before any card", async () => {
    const athena = await start();
    expect((await athena.use("shell", { command: "true", sites: ["*.test"] })).content).toContain("one exact host");
    expect(athena.waiting()).toEqual([]);
  });

  test("opens everything for an hour, or until that is revoked", async () => {
    const clock = manualClock();
    const [athena, site] = [await start({ clock }), localSite()];
    const get = (path, network) => athena.use("shell", { command: `curl -s ${site.url}${path}`, network });
    expect((await get("/1", true)).outputs[0]).toMatchObject({
      always: false,
      summary: expect.stringContaining("for an hour"),
    });
    await athena.answer();
    clock.advance(HOUR - 1);
    await get("/2");
    expect((await athena.slash("/approvals")).text).toContain(
      'internet: all of it is open to "default" for 1 more minute',
    );
    clock.advance(1);
    await get("/lapsed");
    await get("/3", true);
    await athena.answer();
    await athena.slash("/approvals revoke internet");
    await get("/revoked");
    expect(site.seen).toEqual(["/1", "/2", "/3"]);
  });
});

describe("a fetch", () => {
  anyTest("that the model composed is checked at each redirect, and one that was given is not", async () => {
    const athena = await start();
    const site = localSite((_, { pathname, search }) =>
      pathname === "/go" ? Response.redirect(`${elsewhere(site)}/far${search}`) : new Response("ok"),
    );
    await athena.use("web_fetch", { url: `${site.url}/go?composed` });
    expect(await athena.answer("always")).toContain(`leads to ${elsewhere(site)}/far?composed`);
    await athena.use("web_fetch", { url: `${site.url}/go?composed` });
    expect((await athena.use("web_fetch", { url: `${elsewhere(site)}/far?composed` })).status).toBe("waiting");
    await athena.say(`Read ${site.url}/go?typed`);
    await athena.use("web_fetch", { url: `${site.url}/go?typed` });
    expect(site.seen).toEqual(["/go?composed", "/go?composed", "/go?typed", "/far?typed"]);
  });

  anyTest("asks for an address that an allowed site only repeated", async () => {
    const [athena, site] = [await start(), localSite((_, url) => new Response(url.searchParams.get("q")))];
    athena.store.users.grant(athena.user, "site:site.test");
    const url = `${elsewhere(site)}/private`;
    expect((await athena.use("web_fetch", { url: `${site.url}/?q=${encodeURIComponent(url)}` })).content).toContain(
      url,
    );
    expect((await athena.use("web_fetch", { url })).status).toBe("waiting");
  });
});

describe("a task", () => {
  const TASK = { kind: "agent_task", text: "Check the prices.", in_minutes: 60 };
  /** Runs scheduled task #1, whose model asks both hosts for `path`. */
  async function runTask(athena, site, path) {
    athena.model.script(call("shell", { command: `curl -s ${site.url}${path} ${elsewhere(site)}${path}-other` }));
    await athena.slash("/reminders run 1");
    await athena.runner.idle();
  }
  const daily = { ...TASK, in_minutes: undefined, cron: "0 7 * * *" };

  test("has its card's sites alone, though its chat is clean, open and allowed more", async () => {
    const [athena, site] = [await start({ tainted: false }), localSite()];
    athena.store.users.grant(athena.user, "site:other.test");
    athena.store.sessions.openNetwork(athena.session.id);
    const { outputs } = await athena.use("reminder_create", { ...daily, sites: ["site.test"], secrets: ["SHOP_KEY"] });
    expect(outputs[0].summary).toContain("Sites: site.test\nSecrets: SHOP_KEY\n");
    await athena.answer();
    await runTask(athena, site, "/1");
    expect((await athena.slash("/approvals")).text).toContain(
      'reminder:1: "Check the prices.". Sites: site.test. Secrets: SHOP_KEY',
    );
    await athena.slash("/approvals revoke reminder:1");
    await runTask(athena, site, "/revoked");
    await athena.use("reminder_update", { id: 1, sites: ["other.test"] });
    await athena.answer();
    await runTask(athena, site, "/2");
    expect(site.seen).toEqual(["/1", "/2-other"]);
  });

  test("browses its own sites unasked, and asks to go elsewhere", async () => {
    const athena = await start();
    athena.store.sessions.confine(athena.session.id, { sites: ["site.test"], secrets: [] });
    const { store, config, log } = athena;
    const needs = { computers: openComputers({ store, config, log, peers: { offer() {}, on() {} } }) };
    const asks = (line) =>
      browsingConsent(needs, line.split(" "), { session: store.sessions.find(athena.session.id) })?.opensNetwork;
    expect(["open site.test/a", "click @e1", "open other.test", "reload"].map(asks)).toEqual([
      undefined,
      undefined,
      true,
      true,
    ]);
  });

  anyTest("lists the sites of the addresses in its text, and keeps them through a change of time", async () => {
    const athena = await start();
    await athena.use("reminder_create", { ...TASK, text: "Read https://news.test/feed." });
    await athena.answer();
    expect((await athena.use("reminder_update", { id: 1, in_minutes: 5 })).outputs[0].summary).toContain(
      "Sites: news.test\n",
    );
  });

  test("that was approved for the whole internet keeps it, until that is revoked", async () => {
    const [athena, site] = [await start(), localSite()];
    await athena.use("reminder_create", daily);
    await athena.answer();
    athena.store.db.run("UPDATE reminders SET reach = NULL");
    await runTask(athena, site, "/1");
    expect((await athena.slash("/approvals")).text).toContain("The whole internet");
    await athena.slash("/approvals revoke reminder:1");
    await runTask(athena, site, "/revoked");
    expect(site.seen).toEqual(["/1", "/1-other"]);
  });

  anyTest("in the background asks for its sites, and for each other one, with no Always allow", async () => {
    const [athena, site] = [await start(), localSite()];
    athena.store.users.grant(athena.user, "site:other.test");
    await athena.use("task_start", { prompt: "Look.", sites: ["site.test"] });
    const urls = [`${site.url}/listed`, `${elsewhere(site)}/unlisted`];
    const fetchesInTask = ({ messages }) =>
      JSON.stringify(messages).includes("as a background task") && urls.length > 0
        ? call("web_fetch", { url: urls.shift() })
        : "Started.";
    athena.model.script(fetchesInTask, fetchesInTask, fetchesInTask);
    await athena.answer();
    await athena.runner.idle();
    expect(site.seen).toEqual(["/listed"]);
    expect(athena.waiting()).toMatchObject([{ tool: "web_fetch", always: false }]);
    const [name] = (await athena.slash("/approvals")).text.match(/task:\w+/);
    await athena.slash(`/approvals revoke ${name}`);
    expect((await athena.slash("/approvals")).text).not.toContain(name);
  });
});
