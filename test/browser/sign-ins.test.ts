import { expect, test } from "bun:test";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { HOUR } from "../../src/base/clock.ts";
import { seal, unseal } from "../../src/base/seal.ts";
import { serveHttp } from "../../src/channels/http/server.ts";
import { announceServer } from "../../src/channels/web/link.ts";
import { controlsOf, fieldKind } from "../../src/features/browser/controls.ts";
import { SignIns } from "../../src/features/browser/sign-ins.ts";
import { siteOf, stateOf } from "../../src/features/browser/site.ts";
import { manualClock, startApp } from "../support/app.ts";
import { API_TOKEN, apiClient } from "../support/binary.ts";
import { defer, missing, tempDir } from "../support/cleanup.ts";
import { BROWSER_ENV } from "../support/two-step-site.ts";

async function serving(athena) {
  const server = await serveHttp(athena, "127.0.0.1:0");
  defer(() => server.close());
  announceServer(athena, server.url);
  return apiClient(server.url);
}

test.skipIf(missing("bwrap", "socat", "chromium"))(
  "the host delivers a link, which lasts an hour, and none without a server",
  async () => {
    const clock = manualClock();
    const athena = await startApp({ env: BROWSER_ENV, clock });
    const ask = (url = "site.test/login") => athena.use("browser_login_link", { url });
    expect((await ask()).content).toContain("athena serve");
    await serving(athena);
    expect((await ask("file:///workspace/fake.html")).content).toContain("must be http");
    const { outputs } = await ask();
    const link = /http:\S+/.exec(outputs[0].text)[0];
    expect(athena.model.last.text).not.toContain("/browser/");
    const page = await fetch(link);
    expect([page.status, page.headers.get("referrer-policy")]).toEqual([200, "no-referrer"]);
    expect((await fetch(`${link}x/start`, { method: "POST" })).status).toBe(404);
    const tooLong = await fetch(`${link}/type`, {
      method: "POST",
      body: JSON.stringify({ origin: "", text: "hunter2".repeat(200) }),
    });
    expect([tooLong.status, (await tooLong.text()).includes("hunter2")]).toEqual([400, false]);
    clock.advance(HOUR);
    expect([(await fetch(link)).status, (await fetch(`${link}/start`, { method: "POST" })).status]).toEqual([404, 404]);
    await athena.say("Someone wrote this.", { taints: true });
    expect((await ask()).status).toBe("waiting");
  },
);

test("a user lists and forgets their own sign-ins, and nobody else's", async () => {
  const athena = await startApp({ env: { ATHENA_API_TOKEN: API_TOKEN } });
  const [api, guest] = [await serving(athena), athena.guest()];
  const signIns = new SignIns(athena.store.db, athena.clock);
  for (const site of ["a.test", "b.test"])
    athena.store.db.transaction((tx) => signIns.save(tx, athena.user.id, site, new Uint8Array(1)));
  expect((await guest.slash("/signins")).text).toBe("You have no saved sign-ins.");
  expect((await api.request("DELETE", "/sign-ins/a.test", undefined, { "x-athena-user": "guest" })).status).toBe(404);
  expect((await athena.slash("/signins")).text).toContain("a.test\nb.test");
  await athena.slash("/signins forget A.test");
  expect((await api.get("/sign-ins")).body).toEqual({ sign_ins: [{ site: "b.test", saved_at: expect.any(Number) }] });
});

test("a sealed sign-in opens only with its key file, under its own label", async () => {
  const home = tempDir();
  const sealed = await seal(home, "1 a.test", "cookie");
  expect(Buffer.from(sealed).includes("cookie")).toBe(false);
  expect([await unseal(home, "1 a.test", sealed), await unseal(home, "2 a.test", sealed)]).toEqual([
    "cookie",
    undefined,
  ]);
  expect(statSync(join(home, "sign-ins.key")).mode & 0o777).toBe(0o600);
  rmSync(join(home, "sign-ins.key"));
  expect(await unseal(home, "1 a.test", sealed)).toBeUndefined();
});

test("a site is a registrable domain, and only its own cookies are kept", () => {
  expect(["login.shop.co.uk", "ada.github.io", "nas", "10.0.0.1"].map(siteOf)).toEqual([
    "shop.co.uk",
    "ada.github.io",
    "nas",
    "10.0.0.1",
  ]);
  const cookies = [".shop.co.uk", "app.shop.co.uk", "myshop.co.uk", "provider.test"].map((domain) => ({ domain }));
  expect(JSON.parse(stateOf("shop.co.uk", { cookies, origins: [] })).cookies).toEqual(cookies.slice(0, 2));
});

test("a field's purpose is guessed from its name and type", () => {
  const names = { "Email or phone": "username", Passcode: "password", "6-digit code": "code", "Postal code": "text" };
  for (const [name, kind] of Object.entries(names)) expect(fieldKind(name, "text")).toBe(kind);
  expect(fieldKind("Mot de passe", "password")).toBe("password");
});

test("whatever a page calls its fields or holds in them, each is listed once, without its value", () =>
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('"', "\\", " [ref=e2]", "a", "\n") }), (name) => {
      const snapshot = `- textbox ${JSON.stringify(name)} [required, ref=e1]: typed [ref=e2]\n- heading "H" [level=1, ref=e3]`;
      const refs = {
        e1: { name, role: "textbox" },
        e2: { name: "Pay", role: "button" },
        e3: { name: "H", role: "heading" },
      };
      expect(controlsOf(snapshot, refs)).toEqual([{ ref: "e1", name, kind: "text" }]);
    }),
    { seed: 6 },
  ));
