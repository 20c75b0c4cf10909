import { expect, spyOn, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { Destinations } from "../../src/base/destinations.ts";
import { networkOf, proxyFor } from "../../src/base/network.ts";
import { configFrom } from "../../src/config.ts";
import { startApp } from "../support/app.ts";
import { installation } from "../support/binary.ts";
import { defer, missing, tempDir } from "../support/cleanup.ts";
import { fakeModel } from "../support/fake-model.ts";
import { companyProxy, secureSite } from "../support/proxy.ts";
import { localSite, NO_BUBBLEWRAP, testBackend } from "../support/sandbox.ts";

const PROXY = "http://127.0.0.1:1/";

function withSettings(text, options) {
  const athena = installation(options);
  writeFileSync(join(athena.home, ".env"), text, { mode: 0o600 });
  return athena;
}

function resolveNothing() {
  const lookup = spyOn(Bun.dns, "lookup").mockRejectedValue(new Error("no such name"));
  defer(() => lookup.mockRestore());
}

test.skipIf(missing("openssl"))("the settings file's proxy and authority carry a model call", async () => {
  const [proxy, model] = [await companyProxy(), fakeModel()];
  const real = new URL(model.env.OPENROUTER_BASE_URL);
  const site = secureSite("model.test", async (request) =>
    fetch(new URL(new URL(request.url).pathname, real), {
      method: request.method,
      headers: { authorization: request.headers.get("authorization") },
      body: request.method === "POST" ? await request.text() : undefined,
    }),
  );
  const env = { OPENROUTER_BASE_URL: site.url + real.pathname };
  const athena = withSettings(`https_proxy=${proxy.url}\nNODE_EXTRA_CA_CERTS=${site.authority}`, { model, env });
  model.script("through");
  expect(await athena.run(["s", "hi"])).toMatchObject({ code: 0, stdout: expect.stringContaining("through") });
  expect(proxy.seen).toContain("model.test");
});

test("a model on loopback is reached directly, with a key that docker left in quotes", async () => {
  const proxy = await companyProxy();
  const model = fakeModel();
  const keys = [];
  const front = localSite(async (request, url) => {
    keys.push(request.headers.get("authorization"));
    const body = request.method === "POST" ? await request.text() : undefined;
    return fetch(new URL(url.pathname, model.env.OPENROUTER_BASE_URL), {
      method: request.method,
      headers: request.headers,
      body,
    });
  });
  const address = `http://127.0.0.1:${front.port}${new URL(model.env.OPENROUTER_BASE_URL).pathname}`;
  const key = model.env.OPENROUTER_API_KEY;
  const env = { http_proxy: proxy.url, OPENROUTER_BASE_URL: `'${address}'`, OPENROUTER_API_KEY: `"${key}"` };
  expect((await installation({ model, env }).run(["s", "hi"])).code).toBe(0);
  expect(keys).toContain(`Bearer ${key}`);
  expect(proxy.seen).toEqual([]);
});

test("TZ in the settings file is the zone of a user who has none", async () => {
  const { run, model } = withSettings("TZ=Asia/Tokyo", { env: { ATHENA_TIMEZONE: undefined } });
  await run(["s", "hi"]);
  expect(model.last.last.content).toContain(" Asia/Tokyo]");
});

test.each([
  ["HTTPS_PROXY=socks5://ann:sec-ret@127.0.0.1:1", "HTTPS_PROXY names a SOCKS proxy"],
  ["all_proxy=socks5h://127.0.0.1:1", "ALL_PROXY names a SOCKS proxy"],
  ["NODE_EXTRA_CA_CERTS=nowhere.pem", "NODE_EXTRA_CA_CERTS cannot be read"],
  ["NODE_EXTRA_CA_CERTS=.env", "holds no certificate"],
])("%s is named as the cause", async (line, cause) => {
  const { code, stderr } = await withSettings(line).run(["s", "hi"]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(cause) });
  expect(stderr).not.toContain("sec-ret");
});

test.each(["NODE_EXTRA_CA_CERTS=theirs.pem", `HTTP_PROXY=${PROXY}`, "no_proxy=*"])(
  "a stranger's ./.env cannot use %s on any key of the environment",
  async (line) => {
    const cwd = tempDir();
    writeFileSync(join(cwd, ".env"), line);
    const { stderr } = await installation({ env: { OPENROUTER_API_KEY: undefined } }).run(["sessions"], { cwd });
    expect(stderr).toContain("pass --env-file");
  },
);

test("doctor names each line that does nothing, and no value", async () => {
  const lines = ["ATHENA_DAILY_UDS=sec-ret", "OPENAI_API_KEY=sec-ret", "WIKI_KEY=sec-ret", "COLOUR=sec-ret"];
  const more = ["ATHENA_MAX_STEPS=5", "ATHENA_MAX_STEPS=6", "ATHENA_SANDBOX=auto", "BUN_CONFIG_MAX_HTTP_REQUESTS=9"];
  const athena = withSettings([...lines, ...more, `https_proxy=${PROXY}`].join("\n"));
  writeFileSync(
    join(athena.home, "mcp.json"),
    '{"servers":{"a":{"command":"/bin/true","env":{"K":"${env:WIKI_KEY}"}}}}',
  );
  const { stdout } = await athena.run(["doctor", "--json", "--no-check"]);
  expect(
    JSON.parse(stdout)
      .findings.find(({ name }) => name === "Idle settings")
      .detail.split("\n"),
  ).toEqual([
    "line 1: ATHENA_DAILY_UDS is not a setting, and no MCP server uses it. Did you mean ATHENA_DAILY_USD?",
    "line 2: OPENAI_API_KEY is not a setting, and no MCP server uses it. Did you mean ATHENA_MODEL_KEY?",
    "line 4: COLOUR is not a setting, and no MCP server uses it",
    "line 5: ATHENA_MAX_STEPS is set again on line 6",
    "line 7: ATHENA_SANDBOX is also in the environment, which wins",
    "line 8: BUN_CONFIG_MAX_HTTP_REQUESTS is read only from the environment, if at all",
  ]);
  expect(stdout).not.toContain("sec-ret");
});

test("NO_PROXY covers names with their subdomains, ports, addresses and blocks", () => {
  const NO_PROXY = ".a.test, B.test:8443 192.0.2.0/24,[2001:db8::1]";
  const network = networkOf({ HTTPS_PROXY: "127.0.0.1:1", ALL_PROXY: "socks5://127.0.0.1:2", NO_PROXY });
  const isDirect = (host) => proxyFor(network, new URL(`wss://${host}`)) === undefined;
  const direct = ["a.test", "x.a.test", "b.test:8443", "192.0.2.9", "[2001:db8::1]", "localhost", "127.0.0.2"];
  expect([...direct, "xa.test", "b.test", "198.51.100.1"].filter(isDirect)).toEqual(direct);
  const entries = fc.string({ unit: fc.constantFrom("192.0.2.0", "::", "/", "8", "99", ",", ".", "[", "a") });
  return fc.assert(
    fc.property(
      entries,
      (list) => proxyFor(networkOf({ ALL_PROXY: PROXY, NO_PROXY: list }), new URL("http://[::1]")) === undefined,
    ),
    { seed: 1 },
  );
});

test("behind a proxy, unknown names go to it, and private addresses and local names do not", async () => {
  const config = configFrom({ ALL_PROXY: PROXY, ATHENA_SANDBOX_ALLOWED_HOSTS: "wiki.corp,nas.test=127.0.0.1" });
  const answers = { "inner.test": ["127.0.0.1"], "silent.test": new Promise(() => {}) };
  const destinations = new Destinations(config, async (name) => answers[name] ?? []);
  const route = (host) => destinations.route(new URL(`http://${host}/`)).catch(({ message }) => message);
  for (const host of ["site.test", "silent.test", "wiki.corp"]) expect(await route(host)).toEqual({ proxy: PROXY });
  expect(await route("nas.test")).toEqual({ addresses: ["127.0.0.1"] });
  for (const host of ["inner.test", "127.0.0.1", "0x7f.1", "[::1]", "192.0.2.1"])
    expect(await route(host)).toContain("is a private address");
  for (const host of ["printer", "printer.", "a.local", "b.internal", "c.home.arpa"])
    expect(await route(host)).toContain("is a local name");
});

test("web_fetch works where only the proxy resolves names, and a redirect to loopback is still refused", async () => {
  resolveNothing();
  const proxy = await companyProxy();
  const site = localSite((_, { pathname }) =>
    pathname === "/away"
      ? Response.redirect(`http://127.0.0.1:${site.port}/inner`)
      : new Response("hello from outside"),
  );
  const app = await startApp({ env: { HTTP_PROXY: proxy.url, ATHENA_TAINT: "off" } });
  expect((await app.use("web_fetch", { url: site.url })).content).toContain("hello from outside");
  expect((await app.use("web_fetch", { url: `${site.url}/away` })).content).toContain("is a private address");
  expect(site.seen).toEqual(["/", "/away"]);
});

test.skipIf(NO_BUBBLEWRAP || missing("openssl"))("a sandbox works where only the proxy resolves names", async () => {
  resolveNothing();
  const [proxy, plain] = [await companyProxy(), localSite()];
  const secure = secureSite("secure.test", () => new Response("sealed"));
  const { says } = await testBackend({
    ATHENA_SANDBOX_INTERNET: "on",
    ATHENA_SANDBOX_ALLOWED_HOSTS: "",
    ALL_PROXY: proxy.url,
    NODE_EXTRA_CA_CERTS: secure.authority,
  }).start();
  expect(await says(`curl -sS ${plain.url}`)).toBe("hello from outside");
  expect(await says(`curl -sS ${secure.url}`)).toBe("sealed");
  expect(await says(`curl -s --noproxy '' http://127.0.0.1:${plain.port}`)).toContain("is a private address");
  expect(await says("curl -s http://printer.local")).toContain("is a local name");
  expect(await says("env")).not.toContain("proxy-password");
  expect(proxy.seen).toEqual(["site.test", "secure.test"]);
});
