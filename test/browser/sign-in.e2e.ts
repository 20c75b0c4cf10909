// The compiled binary, real bubblewrap and real Chromium, on both sides of the hand-off page.
import { describe, expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { installation } from "../support/binary.ts";
import { defer, missing, tempDir } from "../support/cleanup.ts";
import { call } from "../support/fake-model.ts";
import { fakeTelegram } from "../support/fake-telegram.ts";
import { ACCOUNT, BROWSER_ENV, COOKIE, twoStepSite } from "../support/two-step-site.ts";
import { launchChromium, newPage, PHONE } from "../support/web.ts";

function everythingUnder(...folders) {
  const files = folders.flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)));
  return files
    .flatMap((file) => (statSync(file).isFile() && !file.includes("/cache/") ? readFileSync(file, "latin1") : []))
    .join();
}

describe.skipIf(missing("bwrap", "socat", "chromium"))("the browser", () => {
  /** Has the model make one call in a session, and gives what it was told, with the turn's answer. */
  const user =
    (model, { api }, session) =>
    async (tool, args) => {
      model.script(call(tool, args));
      const { body } = await api.say(session, `Use ${tool}.`);
      for (const { id } of body.approvals ?? []) await api.post(`/approvals/${id}`, { approve: true });
      return { ...body, told: model.last.last.content };
    };

  test("a user signs in to a two-step site from a phone, and is still signed in after a restart", async () => {
    const [site, telegram, telemetry] = [twoStepSite(), fakeTelegram({ allow: [42] }), tempDir()];
    const logging = {
      ATHENA_LOG: "debug",
      ATHENA_TELEMETRY_DIR: telemetry,
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true",
    };
    const { model, home, serve, spawn } = installation({ env: { ...BROWSER_ENV, ...telegram.env, ...logging } });
    const [server, bot, chat] = [await serve(), spawn(["telegram"]), telegram.chat(42)];
    const turn = async (tool, args) => {
      model.script(call(tool, args));
      return chat.ask(`Use ${tool}.`);
    };

    // The link is made by `telegram`, and answered by `serve`.
    const link = /http:\S+/.exec(await turn("browser_login_link", { url: `${site.url}/login` }))[0];
    await chat.next();
    const chromium = await launchChromium();
    defer(() => chromium.close());
    const page = await newPage(chromium, PHONE);
    // The picture's address is a blob of the page's own.
    page.removeAllListeners("request");
    await page.goto(link);
    await page.locator("#origin", { hasText: site.url }).waitFor();
    const hint = (label) => page.getByLabel(label).getAttribute("autocomplete");
    expect([await hint("Email"), await hint("Secret word")]).toEqual(["username", "current-password"]);
    await page.getByRole("button", { name: "<b>Help</b>" }).waitFor();
    await page.getByLabel("Email").fill(ACCOUNT.email);
    await page.getByLabel("Secret word").fill(ACCOUNT.password);
    await page.getByLabel("Remember me").check();
    await page.getByRole("img").waitFor();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);

    await page.getByRole("button", { name: "Continue" }).click();
    let argumentsSeen = "";
    while (!site.forms.some((form) => form.password)) argumentsSeen += await Bun.$`ps -ww -eo args`.text();
    expect(await hint("Verification code")).toBe("one-time-code");
    expect(site.forms.find((form) => form.password).remember).toBe("on");

    // The model's own sandbox holds no trace of that browser.
    await turn("shell", { command: "grep -l chromium /proc/[0-9]*/comm; ls -A /tmp /workspace" });
    expect(model.last.last.content).toBe("/tmp:\n\n/workspace:");

    await page.getByLabel("Verification code").fill(ACCOUNT.code);
    await page.keyboard.press("Enter");
    await page.locator("#done.primary:enabled").click();
    await page.getByRole("heading", { name: "Signed in to site.test" }).waitFor();
    expect((await chat.next()).text).toContain("site.test is saved");
    expect([(await fetch(link)).status, (await fetch(`${link}/screen`)).status]).toEqual([404, 404]);

    await Promise.all([server.kill("SIGTERM"), bot.kill("SIGKILL")]);
    const restarted = spawn(["telegram"]);
    await turn("agent_browser", { args: ["open", site.url] });
    await turn("agent_browser", { args: ["get", "text", "h1"] });
    expect(model.last.last.content).toMatch(/^<untrusted-.*Signed in as Ada/s);

    await restarted.kill("SIGTERM");
    const recorded = everythingUnder(home, telemetry);
    expect(recorded).toContain('"browser.action"');
    expect(recorded).toContain('"sandbox.exec"');
    const toModel = model.requests.map(({ text }) => text).join();
    for (const place of [recorded, toModel, argumentsSeen, server.stderr, bot.stderr])
      for (const secret of ["c0rrect", COOKIE]) expect(place.includes(secret)).toBe(false);
    expect(toModel).not.toContain(link.split("/").at(-1));
  });

  test("another session needs approval for a sign-in, gets only that site's, and loses it when it is forgotten", async () => {
    const site = twoStepSite();
    const { model, serve } = installation({ env: BROWSER_ENV });
    const server = await serve();
    const [first, second] = [
      user(model, server, await server.api.newSession()),
      user(model, server, await server.api.newSession()),
    ];
    const link = /http:\S+/.exec(
      JSON.stringify((await first("browser_login_link", { url: site.url })).notices).replaceAll("\\n", " "),
    )[0];
    const act = async (action, body = {}) =>
      (await fetch(`${link}/${action}`, { method: "POST", body: JSON.stringify(body) })).json();
    const origin = site.url;

    expect(await act("open", { url: origin.replace("site", "provider") })).toMatchObject({
      site: "provider.test",
      asked: "site.test",
    });
    expect((await act("type", { origin, text: "for another site" })).error.code).toBe("conflict");
    const { controls } = await act("open", { url: origin });
    expect((await act("done", { origin })).error.message).toContain("not signed in yet");
    await act("submit", {
      origin,
      fills: [ACCOUNT.email, ACCOUNT.password].map((value, index) => ({ ref: controls[index].ref, value })),
    });
    // The fallback: tap the picture, type, and press a key.
    await act("click", { x: 0.45, y: 0.025 });
    await act("type", { origin, text: ACCOUNT.code });
    await act("press", { key: "Enter" });
    expect(await act("done", { origin })).toEqual({ site: "site.test" });

    const heading = async () => (await second("agent_browser", { args: ["get", "text", "h1"] })).told;
    await second("agent_browser", { args: ["open", origin] });
    expect(await heading()).toContain("Owl Club");
    expect((await second("browser_login_link", { url: origin })).approvals[0].summary).toContain(
      "saved sign-in to site.test",
    );
    expect(await heading()).toContain("Signed in as Ada");
    const state = await second("shell", { command: "cat /tmp/browser/*.json; ls /tmp/browser" });
    expect(state.told).not.toContain(COOKIE);

    await second("agent_browser", { args: ["close"] });
    expect((await second("agent_browser", { args: ["open", origin] })).told).toContain("The browser had ended");
    expect(await heading()).toContain("Signed in as Ada");
    await second("agent_browser", { args: ["state", "save", "/tmp/all.json"] });
    const held = (await second("read_file", { path: "/tmp/all.json" })).told;
    expect([held.includes(COOKIE), held.includes("other-cookie")]).toEqual([true, false]);

    expect((await server.api.request("DELETE", "/sign-ins/site.test")).status).toBe(204);
    await second("agent_browser", { args: ["open", origin] });
    expect(await heading()).toContain("Owl Club");
  });

  test("the model reads the guides, browses, and sees a screenshot; a tainted session asks before it goes on", async () => {
    const site = twoStepSite();
    const { model, serve, run } = installation({ env: BROWSER_ENV });
    const server = await serve();
    const use = user(model, server, await server.api.newSession());
    const browse = (...args) => use("agent_browser", { args });
    for (const guide of [await browse("skills", "get", "core"), await browse("--help")]) {
      expect(guide.told).toContain("snapshot");
      expect(guide.told).not.toMatch(/<untrusted-|bytes left out/);
    }
    expect((await browse("open", site.url)).approvals).toBeUndefined();
    expect((await browse("screenshot", "shot.png")).approvals).toBeUndefined();
    expect((await use("view_image", { path: "shot.png" })).told[1].image_url.url).toStartWith("data:image/png");
    expect((await browse("click", "a")).approvals).toHaveLength(1);
    expect((await run(["doctor"])).stdout).toContain("Chromium opens a page");
  });
});
