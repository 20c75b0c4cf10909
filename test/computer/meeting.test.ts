// Where the computer meets other features: nothing from outside, and nothing of another user's, gets through the seams.
import { test as anyTest, expect } from "bun:test";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../support/app.ts";
import { approve } from "../support/approve.ts";
import { installation } from "../support/binary.ts";
import { fakeGithub, skillText } from "../support/fake-github.ts";
import { localSite, NO_BUBBLEWRAP, SANDBOX_ENV } from "../support/sandbox.ts";
import { until } from "../support/wait.ts";

const test = anyTest.skipIf(NO_BUBBLEWRAP);
const start = (env = {}) => startApp({ env: { ...SANDBOX_ENV, ...env } });

test("a command that reads what another chat downloads meanwhile taints its own chat", async () => {
  const [athena, site] = [await start(), localSite()];
  const reading = athena.use("shell", { command: "touch begun; until [[ -s page ]]; do sleep 0.02; done; cat page" });
  await until(() => existsSync(join(athena.home, "workspaces/user-1/begun")));
  await athena.as(athena.user, "other").use("shell", { command: `curl -so page ${site.url}` });
  expect((await reading).content).toBe("hello from outside");
  expect((await athena.use("memory_save", { text: "Planted." })).status).toBe("waiting");
});

test("a skill from GitHub is outside text in the sandbox too, until the user vouches for it", async () => {
  const github = fakeGithub();
  github.push("main", { "SKILL.md": skillText("kit") });
  const athena = await start(github.env);
  const read = async (name) => {
    const chat = athena.as(athena.user, name);
    const { content, untrusted } = await chat.use("shell", { command: "tail -qn1 /skills/*/SKILL.md" });
    return [content, untrusted !== undefined, athena.trust(chat.session.id).tainted];
  };
  await athena.use("skill_create", { name: "own", description: "Mine.", body: "Do mine." });
  await approve(athena);
  expect(await read("a")).toEqual(["Do mine.", false, false]);
  await athena.use("skill_install", { repo: "acme/kit" });
  await approve(athena);
  expect(await read("b")).toEqual(["Do kit.\nDo mine.", true, true]);
  await athena.slash("/workspace trust");
  expect(await read("c")).toEqual(["Do kit.\nDo mine.", false, false]);
});

test("removing a guest erases their workspace, skills and sign-ins, while another process runs their sandbox", async () => {
  const athena = await start();
  const guest = athena.guest();
  const { db } = athena.store;
  db.run("INSERT INTO sign_ins (user_id, site, saved_at, sealed) VALUES (?, 'a.test', 0, x'00')", guest.user.id);
  await athena.use("shell", { command: "touch kept" });
  await guest.use("skill_create", { name: "own", description: "Mine.", body: "Do mine." });
  await approve(athena, guest);
  await guest.use("shell", { command: "mkdir -p a/b; chmod 0 a; while :; do : >log; done &" });
  const { run } = installation({ home: athena.home, env: SANDBOX_ENV });
  expect(await run(["users", "remove", "http:guest", "--yes"])).toMatchObject({ code: 0, stderr: "" });
  const left = (folder) => readdirSync(join(athena.home, folder));
  expect([left("workspaces"), left("workspaces/user-1"), left("skill-folders")]).toEqual([["user-1"], ["kept"], ["1"]]);
  expect(db.all("SELECT 1 FROM sign_ins UNION ALL SELECT 1 FROM user_skills")).toEqual([]);
});

anyTest("a removed guest's workspace goes though the sandbox has since been turned off", async () => {
  const { run, home } = installation();
  await run(["--user", "http:guest", "sessions", "new", "a"]);
  mkdirSync(join(home, "workspaces/user-2"), { recursive: true });
  writeFileSync(join(home, "workspaces/user-2/diary"), "private");
  expect((await run(["users", "remove", "http:guest"])).code).toBe(0);
  expect(readdirSync(join(home, "workspaces"))).toEqual([]);
});
