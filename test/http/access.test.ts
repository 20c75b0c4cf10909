import { expect, test } from "bun:test";
import { hostCheck } from "../../src/channels/http/address.ts";
import { configFrom } from "../../src/config.ts";
import { apiClient, installation } from "../support/binary.ts";

const bearer = (token) => ({ authorization: `Bearer ${token}` });

test("without a token nobody gets in, and the 401 names both ways", async () => {
  const { serve, query } = installation({ env: { ATHENA_API_TOKEN: undefined } });
  const { url } = await serve();
  for (const headers of [
    {},
    { "x-athena-user": "alice" },
    bearer("undefined"),
    bearer(""),
    { authorization: "Basic abc" },
  ]) {
    const { status, body } = await apiClient(url, headers).get("/sessions");
    expect({ status, ...body.error }).toEqual({
      status: 401,
      code: "unauthorized",
      message: expect.stringMatching(/token new.*ATHENA_AUTH=proxy/),
    });
  }
  expect(query("SELECT id FROM users")).toEqual([{ id: 1 }]);
});

test("a token is one user's, is stored hashed, and stops working when revoked", async () => {
  const { serve, run, query } = installation();
  const { url, api: owner } = await serve();
  const token = (await run(["token", "new", "phone", "--user", "http:alice"])).stdout.trim();
  const alice = apiClient(url, bearer(token));
  await alice.newSession("hers");
  const names = async (api, headers) => (await api.get("/sessions", headers)).body.sessions.map(({ name }) => name);
  expect(await names(owner)).toEqual([]);
  expect(await names(owner, { "x-athena-user": "alice" })).toEqual(["hers"]);
  expect(await names(alice, { "x-athena-user": "bob" })).toEqual(["hers"]);
  expect(JSON.stringify(query("SELECT * FROM tokens"))).not.toContain(token.slice(7));
  expect((await run(["token", "list"])).stdout).toMatch(/^1\thttp:alice\t\S+\tphone$/m);
  await run(["token", "revoke", "1"]);
  expect((await alice.get("/sessions")).status).toBe(401);
});

test("another user's session is as good as missing, on every route", async () => {
  const { api } = await installation().serve();
  const id = await api.newSession();
  const routes = [
    "GET /messages",
    "POST /messages",
    "POST /messages/stream",
    "POST /stop",
    "POST /commands",
    "PATCH ",
    "DELETE ",
  ];
  for (const [method, path] of routes.map((line) => line.split(" "))) {
    const ask = (session) =>
      api.request(method, `/sessions/${session}${path}`, method === "GET" ? undefined : { text: "/undo", name: "x" }, {
        "x-athena-user": "mallory",
      });
    const [theirs, missing] = [await ask(id), await ask("missing")];
    expect([theirs.status, theirs.body]).toEqual([404, missing.body]);
  }
});

test("ATHENA_AUTH=proxy trusts the header, and checks it", async () => {
  const { url } = await installation({ env: { ATHENA_AUTH: "proxy" } }).serve();
  expect((await apiClient(url, { "x-athena-user": "alice" }).get("/sessions")).status).toBe(200);
  for (const headers of [{}, ...[" ", "é", "a".repeat(257)].map((name) => ({ "x-athena-user": name }))]) {
    expect((await apiClient(url, headers).get("/sessions")).body.error.code).toBe("invalid");
  }
});

test("a foreign Host is refused, on any path", async () => {
  const { api } = await installation().serve();
  for (const path of ["/health", "/sessions", "/nowhere"]) {
    expect(await api.get(path, { host: "rebound.example" })).toMatchObject({
      status: 403,
      body: { error: { code: "forbidden_host" } },
    });
  }
});

test.each([
  ["127.0.0.1", "", { "LOCALHOST:1": true, "[::1]:80": true, "127.0.0.1": true, "localhost.example": false }],
  ["127.0.0.1", "vm", { localhost: true, "VM:9": true }],
  ["0.0.0.0", "", { anything: true }],
  ["0.0.0.0", "vm:18080,box", { "vm:18080": true, "vm:1": false, vm: false, "box:5": true, localhost: false }],
])("listening on %s with the allowed hosts %p", (hostname, allowed, expected) => {
  const answers = hostCheck({ hostname, port: 1 }, configFrom({ ATHENA_ALLOWED_HOSTS: allowed }));
  expect(Object.fromEntries(Object.keys(expected).map((host) => [host, answers(host)]))).toEqual(expected);
});
