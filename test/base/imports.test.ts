// The linter finds circles of static imports. This also follows `import()`.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";

const SRC = join(import.meta.dir, "../../src");

function importsOf(file) {
  const found = readFileSync(join(SRC, file), "utf8").matchAll(/(?:from |import\(?\s*)"(\.[^"]*\.ts)"/g);
  return [...found].map(([, path]) => join(dirname(file), path));
}

function circlesIn(files, next) {
  const [circles, seen] = [[], new Set()];
  const visit = (file, path) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    if (seen.has(file)) return;
    seen.add(file);
    for (const imported of next(file)) visit(imported, [...path, file]);
  };
  for (const file of files) visit(file, []);
  return circles;
}

test("no imports run in a circle, whether of values, of types or on first use", () => {
  expect(circlesIn(["a"], (file) => ({ a: ["b"], b: ["c"], c: ["b"] })[file])).toEqual(["b > c > b"]);
  expect(importsOf("sandbox/bubblewrap/index.ts")).toEqual(
    expect.arrayContaining(["sandbox/bubblewrap/driver.ts", "sandbox/sandbox.ts"]),
  );
  expect(circlesIn(new Bun.Glob("**/*.ts").scanSync(SRC), importsOf)).toEqual([]);
});
