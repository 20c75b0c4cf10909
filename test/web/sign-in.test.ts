import { expect, test } from "bun:test";
import { MINUTE } from "../../src/base/clock.ts";
import { manualClock, startApp } from "../support/app.ts";
import { apiClient, events, installation } from "../support/binary.ts";
import { startServer } from "./server.ts";

const codeIn = (text) => /#\/login\/([\w-]{43})/.exec(text)[1];
const redeem = (url, text, headers) => apiClient(url, {}).post("/login", { code: codeIn(text) }, headers);

async function browserAt(url, link) {
  const cookie = (await redeem(url, link)).headers.get("set-cookie").split(";")[0];
  return { cookie, ...apiClient(url, { cookie, "sec-fetch-site": "same-origin" }) };
}

test("athena open gives a link that works once, for a cookie that scripts and other sites cannot use", async () => {
  const { serve, run, query } = installation();
  const { url } = await serve();
  const { stdout } = await run(["open"]);
  expect(stdout).toStartWith(`${url}/#/login/`);
  expect(JSON.stringify(query("SELECT * FROM login_codes"))).not.toContain(codeIn(stdout));
  const { status, headers } = await redeem(url, stdout);
  expect(status).toBe(204);
  expect(headers.get("set-cookie")).toMatch(
    /^athena\d+=athena_[\w-]{43}; Path=\/; Max-Age=\d+; HttpOnly; SameSite=Strict$/,
  );
  expect((await redeem(url, stdout)).status).toBe(401);
});

test("a link signs in the user that it was made for, and says so when no server runs", async () => {
  const { serve, run } = installation();
  expect(await run(["open"])).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("athena serve") });
  const { url } = await serve();
  const browser = await browserAt(url, (await run(["--user", "telegram:7", "open"])).stdout);
  expect((await browser.get("/me", { "x-athena-user": "other" })).body).toMatchObject({
    identities: ["telegram:7"],
    owner: false,
  });
});

test("serve prints a link to a terminal, and never to a log", async () => {
  const { serve, terminal, query } = installation();
  const logged = await serve();
  await logged.api.get("/health");
  expect([logged.stdout, query("SELECT * FROM login_codes")]).toEqual(["", []]);
  const screen = terminal(["serve"]);
  await screen.sees("It works once");
  expect((await redeem(/(http:\S+)\/#/.exec(screen.screen)[1], screen.screen)).status).toBe(204);
});

test("/web in another process gives the public address, and its link expires", async () => {
  const clock = manualClock();
  const env = { ATHENA_PUBLIC_URL: "https://athena.example" };
  const { url, home, model } = await startServer({ clock, env });
  const bot = await startApp({ home, model, clock, env, role: "telegram" });
  const [early, late] = [(await bot.slash("/web")).text, (await bot.slash("/web")).text];
  expect(early).toStartWith("https://athena.example/#/login/");
  clock.advance(14 * MINUTE);
  expect((await redeem(url, early, { origin: "https://athena.example" })).headers.get("set-cookie")).toContain(
    "Secure",
  );
  clock.advance(MINUTE);
  expect((await redeem(url, late)).status).toBe(401);
});

test("a token cannot make itself a sign-in link", async () => {
  const { api, session, store } = await startServer();
  expect((await api.post(`/sessions/${session.id}/commands`, { text: "/web" })).body.text).toContain("athena open");
  expect(store.db.all("SELECT * FROM login_codes")).toEqual([]);
});

test("a cookie counts only on a request from Athena's own page", async () => {
  const { url, slash, store, user } = await startServer();
  const { cookie } = await browserAt(url, (await slash("/web")).text);
  const create = async (name, headers) =>
    (await apiClient(url, { cookie }).post("/sessions", { name }, headers)).status;
  const foreign = [
    {},
    { "sec-fetch-site": "cross-site" },
    { "sec-fetch-site": "same-site", origin: url },
    { origin: "https://elsewhere.example" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { origin: "app://page" },
    { referer: "https://elsewhere.example/" },
  ];
  for (const headers of foreign) expect([headers, await create("planted", headers)]).toEqual([headers, 403]);
  expect(store.sessions.named(user, "planted")).toBeUndefined();
  expect([await create("a", { origin: url }), await create("b", { referer: `${url}/` })]).toEqual([201, 201]);
  expect((await redeem(url, (await slash("/web")).text, { "sec-fetch-site": "cross-site" })).status).toBe(403);
});

test("behind a proxy, another page's request is refused though the proxy named its user", async () => {
  const { url } = await startServer({ env: { ATHENA_AUTH: "proxy" } });
  const alice = apiClient(url, { "x-athena-user": "alice" });
  expect((await alice.post("/sessions", { name: "a" }, { origin: "https://elsewhere.example" })).status).toBe(403);
  expect((await alice.post("/sessions", { name: "a" }, { "sec-fetch-site": "same-origin" })).status).toBe(201);
});

test("signing out, the list of devices and athena token revoke each end a cookie and its open feeds", async () => {
  const { serve, run } = installation();
  const { url, api } = await serve();
  const signIn = async (...flags) => browserAt(url, (await run([...flags, "open"])).stdout);
  const [first, second, third, guest] = [
    await signIn(),
    await signIn(),
    await signIn(),
    await signIn("--user", "http:g"),
  ];
  const { tokens } = (await second.get("/tokens")).body;
  expect(tokens.map(({ current }) => current)).toEqual([false, true, false]);
  expect((await guest.request("DELETE", `/tokens/${tokens[1].id}`)).status).toBe(404);
  const id = await api.newSession();
  const feeds = await Promise.all([first, second, third].map((one) => one.raw("GET", `/sessions/${id}/events`)));
  const activity = await third.raw("GET", "/events");

  expect((await first.post("/logout")).headers.get("set-cookie")).toContain("Max-Age=0");
  await api.request("DELETE", `/tokens/${tokens[1].id}`);
  await run(["token", "revoke", String(tokens[2].id)]);
  await api.say(id, "a secret");
  for (const browser of [first, second, third]) expect((await browser.get("/me")).status).toBe(401);
  for (const feed of [...feeds, activity]) {
    const heard = (await Array.fromAsync(events(feed))).filter(({ event }) => event !== "state");
    expect(heard).toMatchObject([{ event: "closed", data: { error: { code: "unauthorized" } } }]);
  }
});
