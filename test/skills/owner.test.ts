import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { startApp } from "../support/app.ts";
import { approve } from "../support/approve.ts";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";
import { skillText } from "../support/fake-github.ts";
import { NO_BUBBLEWRAP, SANDBOX_ENV } from "../support/sandbox.ts";

function write(root, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

async function withSkills(files, env = {}) {
  const root = write(tempDir(), files);
  const app = await startApp({ env: { ATHENA_SKILLS_DIR: root, ...env } });
  return { root, app, folder: app.features.find(({ name }) => name === "skills").folder };
}

const system = (app) => app.model.last.messages[0].content;

test("edits reach new sessions with no restart, and an open session's prompt holds still", async () => {
  const instructions = join(write(tempDir(), { "me.md": "\ufeffAnswer in French.\r\n" }), "me.md");
  const { root, app } = await withSkills({}, { ATHENA_INSTRUCTIONS: instructions });
  await app.say("hi");
  const before = system(app);
  expect(before).toContain("owner:\nAnswer in French.");
  expect(app.model.last.toolNames).not.toContain("read_skill");

  writeFileSync(instructions, "Answer in Welsh.");
  write(root, { "trips/SKILL.md": skillText("trips") });
  await app.as(app.user, "second").say("hi");
  expect(system(app)).toMatch(/Answer in Welsh.*- trips: About trips\./s);
  expect(system(app)).not.toContain("Do trips");
  expect(app.model.last.toolNames).toContain("read_skill");

  write(root, { "trips/SKILL.md": skillText("trips", "About ships.") });
  await app.as(app.user, "third").say("hi");
  expect(system(app)).toContain("- trips: About ships.");
  await app.say("again");
  expect(system(app)).toBe(before);
});

test("a long skill comes in pages of at most 64 KiB, with nothing missing", async () => {
  const lines = Array.from({ length: 9000 }, (_, index) => `Règle numéro ${index}.`);
  const { app } = await withSkills({ "api/SKILL.md": skillText("api", "d", lines.join("\n")), "api/a.txt": "a" });
  const pages = [];
  do pages.push((await app.use("read_skill", { name: "api", page: pages.length + 1 })).content);
  while (pages.at(-1).includes("Ask for page"));
  expect(pages).toHaveLength(3);
  expect(Math.max(...pages.map((page) => Buffer.byteLength(page)))).toBeLessThanOrEqual(65_536);
  expect(pages.join("\n").match(/^Règle.*/gm)).toEqual(lines);
  expect((await app.use("read_skill", { name: "api", page: 4 })).content).toContain("last page is 3");
  expect(app.trust(app.session.id).tainted).toBe(false);
});

test("a skill's files can be read, and nothing outside the skills folder can", async () => {
  const outside = write(tempDir(), { "secret.txt": "private", "SKILL.md": skillText("stray") });
  const { root, app, folder } = await withSkills({
    "pdf/SKILL.md": skillText("pdf"),
    "pdf/references/forms.md": "Fill it in.",
    "pdf/assets/font.ttf": new Uint8Array([0, 1, 2]),
    "pdf/.env": "KEY=private",
    ".shared/style.md": "Be brief.",
  });
  symlinkSync(join(root, ".shared/style.md"), join(root, "pdf/style.md"));
  symlinkSync(join(outside, "secret.txt"), join(root, "pdf/leak.txt"));
  symlinkSync(outside, join(root, "pdf/out"));
  symlinkSync(outside, join(root, "stray"));
  const read = async (file) => (await app.use("read_skill", { name: "pdf", file })).content;

  expect(await read()).toBe("Do pdf.\n\n[Its files: assets/font.ttf, references/forms.md, style.md]");
  expect(await read("./references/forms.md")).toBe("Fill it in.");
  expect(await read("style.md")).toBe("Be brief.");
  expect(await read("assets")).toBe("assets/font.ttf (3 bytes)");
  expect(await read("assets/font.ttf")).toContain("not text");
  for (const file of ["leak.txt", "out/secret.txt", ".env", "../stray/secret.txt", join(outside, "secret.txt")])
    expect(await read(file)).toContain("has no file");
  expect((await app.use("read_skill", { name: "stray" })).content).toContain("there are: pdf");
  expect(readdirSync(join(await folder(app.user), "pdf")).sort()).toEqual([
    ".version",
    "SKILL.md",
    "assets",
    "references",
    "style.md",
  ]);
});

test("a user's folder has the owner's skills and their own, runs their scripts, and stays current in place", async () => {
  const { root, app, folder } = await withSkills({
    "pdf/SKILL.md": skillText("pdf"),
    "pdf/go.sh": "#!/bin/sh\necho one",
  });
  const guest = app.guest();
  const [mine, theirs] = [await folder(app.user), await folder(guest.user)];
  const { ino } = statSync(theirs);
  await guest.use("skill_create", { name: "diary", description: "Mine" });
  await approve(app, guest);
  write(root, { "pdf/go.sh": "#!/bin/sh\necho two" });
  await guest.use("read_skill", { name: "pdf" });
  expect(readdirSync(theirs).sort()).toEqual(["diary", "pdf"]);
  expect(Bun.spawnSync([join(theirs, "pdf/go.sh")], { env: {} }).stdout.toString()).toBe("two\n");
  expect(readdirSync(await folder(app.user))).toEqual(["pdf"]);
  expect(mine).not.toBe(theirs);

  rmSync(join(root, "pdf"), { recursive: true });
  await guest.use("skill_remove", { name: "diary" });
  expect(readdirSync(await folder(guest.user))).toEqual([]);
  expect(statSync(theirs).ino).toBe(ino);
  await app.features.find(({ name }) => name === "skills").onUserDeleted(guest.user);
  expect([mine, theirs].map(existsSync)).toEqual([true, false]);
});

test.skipIf(NO_BUBBLEWRAP)(
  "scripts run in the sandbox, cannot be changed there, and a new skill arrives while it runs",
  async () => {
    const { app } = await withSkills(
      { "pdf/SKILL.md": skillText("pdf", "d", "Run ${CLAUDE_SKILL_DIR}/go.sh"), "pdf/go.sh": "#!/bin/sh\necho filled" },
      SANDBOX_ENV,
    );
    expect((await app.use("read_skill", { name: "pdf" })).content).toStartWith("Run /skills/pdf/go.sh");
    const { content } = await app.use("shell", { command: "/skills/pdf/go.sh; touch /skills/pdf/go.sh" });
    expect(content).toMatch(/filled.*Read-only file system/s);

    await app.use("skill_create", { name: "diary", description: "Mine", body: "Dear diary" });
    await approve(app);
    await app.use("skill_read", { name: "diary" });
    expect((await app.use("shell", { command: "cat /skills/diary/SKILL.md" })).content).toContain("Dear diary");
  },
);

test("athena skills says what loaded, and what did not and why", async () => {
  const root = write(tempDir(), {
    "good/SKILL.md": skillText("good"),
    "renamed/skill.md": skillText("other"),
    "twin/SKILL.md": skillText("good"),
    "bare/SKILL.md": "No front matter.",
    "empty/notes.txt": "",
    "huge/SKILL.md": skillText("huge", "d", "x".repeat(256 * 1024)),
    "loop/SKILL.md": skillText("loop"),
    "many/SKILL.md": skillText("many"),
    ...Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`many/${index}`, ""])),
  });
  symlinkSync(".", join(root, "loop/self"));
  const athena = installation({ env: { ATHENA_SKILLS_DIR: root, ATHENA_INSTRUCTIONS: join(root, "absent.md") } });
  const { stdout } = await athena.run(["skills"]);
  for (const line of [
    "good (1 file)\n    About good.",
    "warning: its name, other, differs from its folder's",
    "About many.\n    warning: only its SKILL.md is used: it has over 500 files or 10 MiB",
    "About loop.",
    "absent.md): it does not exist",
    "skill bare: SKILL.md does not start with front matter",
    "skill empty: it has no SKILL.md",
    "skill huge: SKILL.md is over 256 KiB",
    "skill twin: an earlier skill is also named good",
  ])
    expect(stdout).toContain(line);
  const turn = await athena.run(["default", "hi"]);
  expect(turn).toMatchObject({ code: 0, stderr: expect.stringContaining("warning: skill bare is left out") });
});

test.each([
  [70, 10, 70],
  [20, 1000, 16],
])("of %d skills with descriptions of %d characters, %d load", async (total, length, loaded) => {
  const names = Array.from({ length: total }, (_, index) => `s${index}`);
  const { app } = await withSkills(
    Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skillText(name, "d".repeat(length))])),
  );
  await app.say("hi");
  expect(system(app).match(/^- s\d+:/gm)).toHaveLength(loaded);
});

test("the home's instructions and skills load with no setting, filed as OpenClaw and Hermes file them", async () => {
  const skill = (name, fields, body = "Do it.") =>
    `---\nname: ${name}\ndescription: About ${name}.\n${fields}\n---\n${body}`;
  const needs = '{ "bins": ["sh", "no-such-tool"], "anyBins": ["absent", "sh"], "env": ["STILLS_KEY"], }';
  const home = write(tempDir(), {
    "instructions.md": "Answer in Welsh.",
    "skills/media/stills/SKILL.md": skill(
      "stills",
      `metadata:\n{\n  "openclaw": { "requires": ${needs} },\n}`,
      "Run {baseDir}/cut.sh",
    ),
    "skills/media/stills/examples/inner/SKILL.md": skillText("inner"),
    "skills/apple/home/lights/SKILL.md": skill(
      "lights",
      "platforms: [macos]\nprerequisites:\n  commands:\n  - hue-tool\nrequired_environment_variables:\n  - name: HUE_KEY\n  - name: HUE_ROOM\n    optional: true",
      "Run ${HERMES_SKILL_DIR}/on.sh",
    ),
    "skills/empty/DESCRIPTION.md": "A category.",
    "skills/.hub/held/SKILL.md": skillText("held"),
  });
  const app = await startApp({ home, env: { ATHENA_SANDBOX: "auto" } });
  expect((await app.use("read_skill", { name: "stills" })).content).toStartWith(
    "[Note: it needs the program no-such-tool, which the sandbox does not come with.]\n" +
      "[Note: it needs the variable STILLS_KEY, which a command must set itself: Athena's settings never reach the sandbox.]\nRun /skills/stills/cut.sh",
  );
  expect((await app.use("read_skill", { name: "lights" })).content).toContain("Run /skills/lights/on.sh");
  expect(system(app)).toContain("Answer in Welsh.");
  expect(system(app).match(/(?<=: About )\w+/g)).toEqual(["lights", "stills"]);

  const { run } = installation({ home });
  const { stdout } = await run(["skills"]);
  expect(stdout).toMatch(/program hue-tool.*\n.*variable HUE_KEY.*\n.*written for macos/);
  expect(stdout).not.toMatch(/HUE_ROOM|Left out/);
  expect((await run(["doctor", "--no-check"])).stdout).toContain("stills: it needs the program no-such-tool");
});
