import { expect, test } from "bun:test";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { packTar } from "modern-tar";
import { mayHoldSecret } from "../../src/ops/archive/secrets.ts";
import { pack, unpack } from "../../src/ops/archive/tar.ts";
import { installation } from "../support/binary.ts";
import { tempDir } from "../support/cleanup.ts";

const PASSPHRASE = "correct horse battery";
const SECRET_MCP = '{"mcpServers":{"a":{"command":"a","disabled":true,"env":{"PIN":"hunter2"}}}}';

function write(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: 0o700 });
  }
}

async function livedIn() {
  const athena = installation();
  const outside = tempDir();
  await athena.run(["diary", "hello"]);
  write(outside, { "host.txt": "the host's own", "mine/tea/SKILL.md": "tea" });
  write(athena.home, {
    ".env": `EXA_API_KEY=exa-0123456789\nATHENA_SKILLS_DIR=${outside}/mine\n`,
    "sign-ins.key": "cookie key",
    "mcp-logins/ab12.json": "{}",
    "mcp.json": SECRET_MCP,
    "instructions.md": "Be brief.",
    "workspaces/user-1/notes/plan.sh": "my plan",
  });
  symlinkSync(outside, join(athena.home, "workspaces/user-1/out"));
  Bun.spawnSync(["mkfifo", join(athena.home, "workspaces/user-1/pipe")]);
  return { athena, outside, file: join(tempDir(), "all.tar.gz") };
}

test("an archive with a passphrase moves everything to a new machine", async () => {
  const { athena, outside, file } = await livedIn();
  expect(await athena.run(["backup", "--all", file, "--passphrase"], { input: PASSPHRASE })).toMatchObject({
    code: 0,
    stderr: "",
  });
  const plain = Buffer.from(Bun.gunzipSync(readFileSync(file)));
  for (const secret of ["exa-0123456789", "cookie key", "hunter2", "the host's own"])
    expect(plain.includes(secret)).toBe(false);

  const next = installation();
  const restore = (input) => next.run(["restore", file, "--yes", "--passphrase"], { input });
  expect((await restore("a wrong guess")).stderr).toContain("not the archive's passphrase");
  expect(readdirSync(next.home)).toEqual([]);
  write(next.home, { ".env": "ATHENA_ADDR=127.0.0.1:18080\n", "workspaces/user-1/newer.txt": "newer" });
  expect(await restore(`${PASSPHRASE}\n`)).toMatchObject({ code: 0, stderr: "" });

  const read = (name) => readFileSync(join(next.home, name), "utf8");
  const names = [
    "workspaces/user-1/notes/plan.sh",
    "skills/tea/SKILL.md",
    "instructions.md",
    "sign-ins.key",
    "mcp.json",
    "mcp-logins/ab12.json",
  ];
  expect(names.map(read)).toEqual(["my plan", "tea", "Be brief.", "cookie key", SECRET_MCP, "{}"]);
  expect(read(".env")).toBe(
    `EXA_API_KEY=exa-0123456789\n# ATHENA_SKILLS_DIR=${outside}/mine\nATHENA_ADDR=127.0.0.1:18080\n`,
  );
  expect([".env", names[0]].map((name) => statSync(join(next.home, name)).mode & 0o777)).toEqual([0o600, 0o700]);
  expect(readlinkSync(join(next.home, "workspaces/user-1/out"))).toBe(outside);
  expect(read(`backups/${readdirSync(join(next.home, "backups"))[0]}/workspaces/user-1/newer.txt`)).toBe("newer");
  expect((await next.run(["sessions"])).stdout).toContain("diary");
});

test("without a passphrase it holds no secret, tar reads it, and a damaged one changes nothing", async () => {
  const { athena, file } = await livedIn();
  expect((await athena.run(["backup", "--all", file])).stderr).toContain("mcp.json is left out: it may hold a secret");
  expect(Bun.spawnSync(["tar", "-tzf", file]).stdout.toString().trim().split("\n")).toEqual([
    "agent.db",
    ...["", "user-1/", "user-1/notes/", "user-1/notes/plan.sh", "user-1/out"].map((name) => `workspaces/${name}`),
    ...["skills/", "skills/tea/", "skills/tea/SKILL.md", "instructions.md"],
  ]);
  expect((await athena.run(["backup", "--all", "workspaces/all.tar.gz"])).stderr).toContain("cannot be inside");
  const whole = readFileSync(file);
  const next = installation();
  for (const damaged of [
    whole.subarray(0, -5),
    whole.with(-6, whole.at(-6) ^ 1),
    whole.subarray(0, 900),
    Bun.gzipSync("text"),
  ]) {
    writeFileSync(file, damaged);
    expect(await next.run(["restore", file, "--yes"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("cannot be restored"),
    });
    expect(readdirSync(next.home)).toEqual([]);
  }
});

test("unpacking writes nothing through a link or outside its folder", async () => {
  const outside = tempDir();
  const folder = { header: { name: "w/", type: "directory", size: 0 } };
  const link = (linkname, type = "symlink") => ({ header: { name: "w/link", type, linkname, size: 0 } });
  const text = (name) => ({ header: { name, type: "file", size: 1 }, body: "x" });
  for (const entries of [
    [folder, link(outside), text("w/link/x")],
    [folder, link(`${outside}/x`), text("w/link")],
    [folder, link(outside), { header: { name: "w/link/", type: "directory", size: 0 } }, text("w/link/x")],
    [folder, link(`${outside}/x`, "link")],
    [text(`${outside}/x`)],
    [folder, text(`w/../../../..${outside}/x`)],
  ]) {
    const file = join(tempDir(), "a.tar.gz");
    writeFileSync(file, Bun.gzipSync(await packTar(entries)));
    await expect(unpack(file, tempDir())).rejects.toThrow(/outside its folders|EEXIST|never packs/);
    expect(existsSync(join(outside, "x"))).toBe(false);
  }
});

test("files of any name and content come back as they were", async () => {
  const name = fc
    .string({
      unit: fc.constantFrom("a", ".", " ", "\\", "\n", "=", "é", "語"),
      minLength: 1,
      maxLength: 80,
      size: "max",
    })
    .filter((text) => !/^\.\.?$/.test(text));
  await fc.assert(
    fc.asyncProperty(fc.dictionary(name, fc.string(), { maxKeys: 5 }), async (files) => {
      const [source, target, file] = [tempDir(), tempDir(), join(tempDir(), "a.tar.gz")];
      write(source, files);
      expect(await pack(new Map([["w", source]]), file)).toEqual([]);
      await unpack(file, target);
      const found = readdirSync(join(target, "w")).map((each) => [each, readFileSync(`${target}/w/${each}`, "utf8")]);
      expect(Object.fromEntries(found)).toEqual({ ...files });
    }),
    { seed: 19, numRuns: 40 },
  );
});

test.each([
  [false, { command: "npx", args: ["-y", "@modelcontextprotocol/server-filesystem", "/srv"] }],
  [false, { url: "https://mcp.test/mcp", headers: { Authorization: "Bearer ${TOKEN}" } }],
  [true, { url: "https://mcp.test/mcp", headers: { Authorization: "Bearer abc" } }],
  [true, { url: "https://mcp.test/s/a1b2c3d4e5f6a7b8c9d0e1f2/mcp" }],
  [true, { url: "https://mcp.test/mcp?k=abc" }],
  [true, { command: "db", args: ["postgres://me:pw@db.test/x"] }],
  [true, { command: "x", args: ["--api-key", "abc"] }],
  [true, { command: "x", env: { PIN: "${PIN:-1234}" } }],
])("whether mcp.json may hold a secret is %p for %j", (expected, server) => {
  expect(mayHoldSecret(JSON.stringify({ mcpServers: { a: server } }))).toBe(expected);
});
