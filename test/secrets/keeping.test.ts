import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../support/app.ts";
import { apiClient, installation } from "../support/binary.ts";
import { fakeGithub, skillText } from "../support/fake-github.ts";
import { call } from "../support/fake-model.ts";
import { NO_BUBBLEWRAP, SANDBOX_ENV } from "../support/sandbox.ts";
import { VALUE, withSecret } from "./support.ts";

const set = (athena, name, host, input = VALUE) => athena.run(["secret", "set", name, "--host", host], { input });

test("the command stores a value encrypted, refuses bad input, and a restore revives nothing that was removed", async () => {
  const athena = installation();
  expect((await set(athena, "KEPT", "A.test,b.test:8123")).stdout).toBe("Stored KEPT (a.test, b.test:8123).\n");
  await set(athena, "GONE", "a.test");
  for (const [words, ...args] of [
    ["the sandbox needs", "PATH", "a.test"],
    ["exact HOST", "KEPT", "*.test"],
    ["at least 8", "KEPT", "a.test", ""],
    ["one line", "KEPT", "a.test", `${VALUE}\nX: y`],
  ]) {
    const { stderr } = await set(athena, ...args);
    expect(stderr).toContain(words);
    expect(stderr).not.toContain(VALUE);
  }
  for (const name of readdirSync(athena.home).filter((file) => file.startsWith("agent.db")))
    expect(readFileSync(join(athena.home, name)).includes(VALUE)).toBe(false);
  const backup = join(athena.home, "copy.db");
  expect((await athena.run(["backup", backup])).code).toBe(0);
  await athena.run(["secret", "remove", "GONE"]);
  expect(await athena.run(["restore", backup, "--yes"])).toMatchObject({ code: 0 });
  const { stdout } = await athena.run(["secret", "list"]);
  expect(stdout).toMatch(/KEPT\ta.test,b.test:8123/);
  expect(stdout).not.toContain("GONE");
});

test.skipIf(NO_BUBBLEWRAP)(
  "a link that the model never sees stores one secret, once, for the next command",
  async () => {
    const { shell, server, chat, model } = await withSecret({});
    expect(await shell("echo [$WEATHER_KEY]")).toContain("[]");
    model.script(call("secret_request", { name: "WEATHER_KEY", hosts: ["other.test"] }));
    const [, code] = /#\/secret\/([\w-]+)/.exec(JSON.stringify((await server.api.say(chat, "Is it raining?")).body));
    const stranger = apiClient(server.url, {});
    const answer = async (value) => (await stranger.post("/secret-links/answer", { code, value })).status;
    expect((await stranger.post("/secret-links/read", { code })).body).toEqual({
      name: "WEATHER_KEY",
      hosts: ["other.test"],
    });
    expect([await answer("short"), await answer(VALUE), await answer(VALUE)]).toEqual([400, 204, 404]);
    expect((await stranger.get("/secrets")).status).toBe(401);
    expect(await shell("echo $WEATHER_KEY")).toContain("kept-outside-weather_key");
    expect(JSON.stringify(model.requests)).not.toContain(code);
  },
);

test.skipIf(NO_BUBBLEWRAP)("another user has none of the owner's secrets, and a group gets no link", async () => {
  const athena = installation();
  await set(athena, "OWNERS_KEY", "site.test");
  const app = await startApp({ home: athena.home, env: SANDBOX_ENV });
  const guest = app.guest();
  expect((await guest.use("shell", { command: "echo [$OWNERS_KEY]" })).content).toContain("[]");
  expect(JSON.stringify(app.model.requests)).not.toContain("The user's secrets");
  app.store.db.transaction((tx) => app.store.users.makeGroup(tx, guest.user, "Family"));
  expect((await guest.use("secret_request", { name: "KEY", hosts: ["site.test"] })).content).toContain("private chat");
  expect(app.store.db.all("SELECT 1 FROM secret_links")).toEqual([]);
});

test("skill_install sends GITHUB_TOKEN to the API only if it is bound there, and not on after a redirect", async () => {
  const [athena, github, elsewhere] = [installation(), fakeGithub(), fakeGithub()];
  for (const host of [github, elsewhere]) host.push("main", { "SKILL.md": skillText("kit") });
  github.intercept = ({ url }) =>
    url.includes("/tarball/") && Response.redirect(elsewhere.env.ATHENA_GITHUB_API_URL + new URL(url).pathname);
  const app = await startApp({ home: athena.home, env: github.env });
  const tokens = ({ requests }) => requests.splice(0).map(({ headers }) => headers.get("authorization"));
  for (const [host, sent] of [
    ["other.test", null],
    ["127.0.0.1", `Bearer ${VALUE}`],
  ]) {
    await set(athena, "GITHUB_TOKEN", host);
    expect((await app.as(app.user, host).use("skill_install", { repo: "acme/kit" })).status).toBe("waiting");
    expect([tokens(github), tokens(elsewhere)]).toEqual([[sent, sent], [null]]);
  }
});
