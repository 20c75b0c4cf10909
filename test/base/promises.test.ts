import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const read = (path) => readFileSync(join(import.meta.dir, "..", path), "utf8");

test("every test that docs/security.md names exists", () => {
  const rows = [...read("../docs/security.md").matchAll(/^\| .+ \| `(.+)` \| (.+) \|$/gm)];
  expect(rows.length).toBeGreaterThan(50);
  expect(rows.filter(([, file, name]) => !read(file).includes(name)).map(([row]) => row)).toEqual([]);
});
