// Real clients in a real sandbox of the binary, against loopback servers.
import { describe, expect, test } from "bun:test";
import { missing } from "../support/cleanup.ts";
import { companyProxy, secureSite } from "../support/proxy.ts";
import { localSite, NO_BUBBLEWRAP } from "../support/sandbox.ts";
import { BLANKED, VALUE, withSecret } from "./support.ts";

const UNGUARDED = { env: { ATHENA_TAINT: "off" } };
const CURL = 'curl -sS -m 10 -H "Authorization: Bearer $TOKEN"';

/** Answers with the request's Authorization, in a header and in the body. */
function echoing(seen, special = {}) {
  return (request) => {
    const said = request.headers.get("authorization") ?? "";
    seen.push(said);
    return (
      special[new URL(request.url).pathname]?.(said, request) ??
      new Response(`${said}\n`, { headers: { "x-echo": said } })
    );
  };
}

describe.skipIf(NO_BUBBLEWRAP || missing("openssl"))("a secret", () => {
  test("reaches its host from curl and Python, and comes back blanked", async () => {
    const seen = [];
    const site = secureSite(
      "site.test",
      echoing(seen, {
        "/gzip": (said) => new Response(Bun.gzipSync(`zipped ${said}`), { headers: { "content-encoding": "gzip" } }),
        "/upload": async (_said, request) => new Response(`got ${(await request.bytes()).length}`),
      }),
    );
    const { shell, model } = await withSecret(site, UNGUARDED);
    const output = await shell(`echo $TOKEN; ${CURL} -i ${site.url} ${site.url}/gzip; curl -sS -u me:$TOKEN ${site.url}
      head -c 5000000 /dev/zero | ${CURL} --data-binary @- ${site.url}/upload
      python3 -c 'import os, urllib.request as u; print(u.urlopen(u.Request("${site.url}", headers={"Authorization": os.environ["TOKEN"]})).read())'`);
    for (const part of [
      "kept-outside-token",
      `: Bearer ${BLANKED}`,
      `zipped Bearer ${BLANKED}`,
      "got 5000000",
      `b'${BLANKED}`,
    ])
      expect(output).toContain(part);
    expect(output).toMatch(/Basic bWU6\*{40}/);
    const bearer = `Bearer ${VALUE}`;
    expect(seen).toEqual([bearer, bearer, `Basic ${btoa(`me:${VALUE}`)}`, bearer, VALUE]);
    const sent = JSON.stringify(model.requests);
    expect(sent).toContain("TOKEN (site.test)");
    expect(sent).not.toContain(VALUE);
  });

  test("goes over plain HTTP to an allowed private host, tunnelled or not, and to no other host or port", async () => {
    const [seen, elsewhere] = [[], []];
    const [site, other] = [localSite(echoing(seen)), localSite(echoing(elsewhere))];
    const { shell, run } = await withSecret({}, { ...UNGUARDED, hosts: `site.test:${site.port}` });
    const output = await shell(
      `${CURL} ${site.url} ${other.url} http://other.test:${site.port}; ${CURL} -p ${site.url}`,
    );
    expect(output).not.toContain(VALUE);
    expect(seen).toEqual([`Bearer ${VALUE}`, "Bearer kept-outside-token", `Bearer ${VALUE}`]);
    expect(elsewhere).toEqual(["Bearer kept-outside-token"]);
    await run(["secret", "remove", "TOKEN"]);
    expect(await shell("echo [$TOKEN]")).toContain("[]");
  });

  test("is kept from bad input, a redirect and a host that is not who it says", async () => {
    const [seen, elsewhere] = [[], []];
    const other = localSite(echoing(elsewhere));
    const site = secureSite(
      "site.test",
      echoing(seen, {
        "/away": () => Response.redirect(`http://other.test:${other.port}/`),
        "/agent": (_said, request) => new Response(request.headers.get("user-agent")),
      }),
    );
    const untrusted = secureSite("site.test", echoing(elsewhere));
    const { shell } = await withSecret(site, { ...UNGUARDED, hosts: "site.test,127.0.0.1" });
    const status = (options) => shell(`${CURL} -o /dev/null -w 'status %{http_code}' ${options}`);
    expect(await status(`-H 'Host: other.test' ${site.url}`)).toContain("status 421");
    expect(await status(`-H 'Connection: Upgrade' -H 'Upgrade: websocket' ${site.url}`)).toContain("status 501");
    expect(await status(`-H 'Bad Name: x' ${site.url}`)).toContain("status 400");
    expect(await status(untrusted.url)).toContain("status 502");
    expect([seen, elsewhere]).toEqual([[], []]);
    expect(await shell(`curl -sS -H 'Authorization: Basic %%=' ${site.url}`)).toContain("Basic %%=");
    expect(await shell(`curl -sS -A $TOKEN ${site.url}/agent`)).toContain("kept-outside-token");
    expect(await status(`--location-trusted ${site.url}/away`)).toContain("status 200");
    expect(elsewhere).toEqual(["Bearer kept-outside-token"]);
  });

  test("outlives clients that leave early, distrust the proxy or speak neither TLS nor HTTP", async () => {
    const { promise: cancelled, resolve: cancel } = Promise.withResolvers();
    const endless = () =>
      new Response(new ReadableStream({ start: (stream) => stream.enqueue("data: 1\n\n"), cancel }));
    const site = secureSite("site.test", echoing([], { "/events": endless }));
    const { shell, server } = await withSecret(site, UNGUARDED);
    const tunnel = `socat -T1 - PROXY:127.0.0.1:${new URL(site.url).host},proxyport=3128`;
    const output =
      await shell(`${CURL} -N -m 1 ${site.url}/events; curl -sS --cacert /etc/ssl/certs/ca-certificates.crt ${site.url}
      printf '\\x16 not a handshake' | ${tunnel}; echo SSH-2.0 | ${tunnel}; ${tunnel} </dev/null; ${CURL} ${site.url}`);
    for (const part of ["data: 1", "certificate", `Bearer ${BLANKED}`]) expect(output).toContain(part);
    await cancelled;
    expect(server.stderr).not.toMatch(/error/i);
  });

  test("is not sent to a host whose trusted certificate names another", async () => {
    const seen = [];
    const site = secureSite("other.test", echoing(seen));
    const { shell } = await withSecret(site, UNGUARDED);
    expect(await shell(`${CURL} ${site.url.replace("other", "site")}`)).toContain("Athena: site.test");
    expect(seen).toEqual([]);
  });

  test("passes through the operator's proxy, but never in the clear", async () => {
    const [seen, proxy] = [[], await companyProxy()];
    const [site, plain] = [secureSite("far.test", echoing(seen)), localSite(echoing(seen))];
    const env = {
      ATHENA_TAINT: "off",
      ATHENA_SANDBOX_ALLOWED_HOSTS: "far.test",
      HTTPS_PROXY: proxy.url,
      HTTP_PROXY: proxy.url,
    };
    const { shell } = await withSecret(site, { hosts: "far.test", env });
    expect(await shell(`${CURL} ${site.url} http://far.test:${plain.port}`)).toContain(BLANKED);
    expect(seen).toEqual([`Bearer ${VALUE}`, "Bearer kept-outside-token"]);
  });

  test("in a tainted chat is filled in only during a call whose card named it", async () => {
    const seen = [];
    const site = secureSite("site.test", echoing(seen));
    const { shell, server, query } = await withSecret(site);
    const approve = async (always) => {
      const { approvals } = (await server.api.get("/approvals")).body;
      expect(approvals).toHaveLength(1);
      expect((await server.api.post(`/approvals/${approvals[0].id}`, { approve: true, always })).status).toBe(200);
      return approvals[0].summary;
    };
    const command = `${CURL} ${site.url}`;
    await shell(command);
    await shell(command, { sites: ["site.test"] });
    await approve(true);
    await shell(command, { secrets: ["TOKEN"] });
    expect(await approve(false)).toContain("Sites: site.test\nSecrets: TOKEN\n");
    await shell(command);
    expect(seen).toEqual([VALUE, "kept-outside-token", VALUE, "kept-outside-token"].map((token) => `Bearer ${token}`));
    expect(await shell(command, { secrets: ["ABSENT"] })).toContain("secret_request");
    expect(JSON.stringify(query("SELECT * FROM messages"))).not.toContain(VALUE);
  });
});
