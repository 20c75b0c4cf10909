import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { AthenaError } from "../../src/base/errors.ts";
import { parseAddress } from "../../src/features/skills/address.ts";
import { formatManifest, parseManifest, VALID_NAME } from "../../src/features/skills/manifest.ts";

const QUICK = { seed: 7, numRuns: 300 };
const parse = (text, folder = "trips") => parseManifest(Buffer.from(text), folder);
const withFields = (fields) => `---\nname: trips\n${fields}\n---\n# Trips\n\n---\nGo.\n`;
const PLAIN = withFields("description: Trip helper: books trains");

test.each([
  ["an unquoted colon", PLAIN],
  ["a BOM", `\ufeff${PLAIN}`],
  ["CRLF", PLAIN.replaceAll("\n", "\r\n")],
  ["blank lines first and spaces after the rules", `\n\n${PLAIN.replace("---\n", "--- \n")}`],
  ["a >- block", withFields("description: >-\n  Trip helper:\n  books trains\nlicense: MIT")],
  ["a |- block", withFields("description: |-\n  Trip helper:\n\n  books trains")],
  ["double quotes", withFields('description: "Trip helper:\\nbooks trains" # note')],
  ["single quotes", withFields("description: 'Trip helper: books trains'")],
  ["a wrapped line", withFields("description: Trip helper:\n  books\ntrains\n# a comment")],
  ["a value on the next line", withFields("description:\n  Trip helper: books trains")],
  [
    "other fields that are not YAML",
    withFields("argument-hint: [a] [b]\ndescription: Trip helper: books trains\nmetadata:\n  description: no"),
  ],
])("SKILL.md with %s loads with its whole description", (_, text) => {
  expect(parse(text)).toEqual({
    name: "trips",
    description: "Trip helper: books trains",
    body: "# Trips\n\n---\nGo.",
    onlyOnRequest: false,
    requires: { programs: [], variables: [], systems: [] },
    warnings: [],
  });
});

test.each(["Fixes issue #12 and more", '"Quick" trips', "[beta] trips", "2027", "*any* trip"])(
  "the description %s is taken word for word",
  (description) => expect(parse(withFields(`description: ${description}`)).description).toBe(description),
);

test("a long description or an odd name is a warning", () => {
  const long = parse(withFields(`description: ${"d".repeat(1068)}`), "other");
  expect(long.description).toHaveLength(1068);
  expect(long.warnings).toEqual([expect.stringContaining("folder"), expect.stringContaining("1,024")]);
  expect(parse("---\nname: ../PDF Tools\ndescription: d\n---")).toMatchObject({
    name: "pdf-tools",
    warnings: [expect.any(String)],
  });
  expect(parse("---\ndescription: d\n---").name).toBe("trips");
});

test.each([
  ["# Trips", "does not start with front matter"],
  ["---\nname: a\ndescription: d", "no closing"],
  ["---\nname: a\n---", "no description"],
  ["---\ndescription: a\ndescription: b\n---", "two description"],
  [Buffer.from(`\ufeff${PLAIN}`, "utf16le"), "not UTF-8"],
])("%j is refused with its reason", (text, reason) => {
  expect(() => parse(text)).toThrow(reason);
});

test("any front matter gives a safe name and survives being written out, or is refused in words", () => {
  const piece = fc.oneof(
    fc.string({ unit: "grapheme", maxLength: 5 }),
    fc.constantFrom("\nname: ", "\n  ", '"', "'", "|", ">-", ": ", " #", "\\"),
  );
  return fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      let skill;
      try {
        skill = parse(`---\ndescription: ${pieces.join("")}\n---\nbody`);
      } catch (error) {
        expect(error).toBeInstanceOf(AthenaError);
        return;
      }
      expect(skill.name).toMatch(VALID_NAME);
      expect(parse(formatManifest(skill), skill.name)).toEqual({ ...skill, warnings: [] });
    }),
    QUICK,
  );
});

test.each([
  [{ repo: "acme/kit" }, { ref: "HEAD", path: "" }],
  [
    { repo: "acme/kit", path: "./skills/pdf/", ref: "release/2" },
    { ref: "release/2", path: "skills/pdf" },
  ],
  [{ repo: "acme/kit/skills/pdf" }, { ref: "HEAD", path: "skills/pdf" }],
  [{ repo: " https://www.GitHub.com/acme/kit.git/ " }, { ref: "HEAD", path: "" }],
  [{ repo: "git@github.com:acme/kit.git" }, { ref: "HEAD", path: "" }],
  [{ repo: "github.com/acme/kit/blob/a/b/my%20pdf/SKILL.md?plain=1#L3" }, { refAndPath: "a/b/my pdf", path: "" }],
  [
    { repo: "https://raw.githubusercontent.com/acme/kit/refs/heads/main/pdf/SKILL.md" },
    { refAndPath: "main/pdf", path: "" },
  ],
  [
    { repo: "https://github.com/acme/kit/tree/v/1/pdf", ref: "v/1" },
    { ref: "v/1", path: "pdf" },
  ],
])("the address %j is understood", (request, address) => {
  expect(parseAddress(request)).toEqual({ repo: "acme/kit", ...address });
});

test("no address leads outside its repository's part of the API", () => {
  expect(() => parseAddress({ repo: "https://gitlab.example/acme/kit" })).toThrow("github.com");
  const text = fc.string({ unit: fc.constantFrom("/", "..", "%2e", "%2f", "%", "\\", "a", "tree", "?") });
  return fc.assert(
    fc.property(text, text, text, (tail, path, ref) => {
      let address;
      try {
        address = parseAddress({ repo: `https://github.com/a/${tail}`, path, ref });
      } catch (error) {
        expect(error).toBeInstanceOf(AthenaError);
        return;
      }
      expect(Object.values(address).join("/").split("/")).not.toContain("..");
    }),
    QUICK,
  );
});

test.each(["メール", "हिंदी-अनुवाद", "ที่พัก"])("the name %s stays whole", (name) => {
  expect(parse(`---\nname: ${name}\ndescription: Helps\n---\n`, name)).toMatchObject({ name, warnings: [] });
  expect(name).toMatch(VALID_NAME);
});
