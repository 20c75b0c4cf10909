// npm run benchmark [-- SUITE... --name=value...]
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { columns } from "../../src/cli/print.ts";
import { withCleanup } from "../../test/support/cleanup.ts";
import type { Measurement, Suite } from "./measure.ts";

function row({ name, value, unit, atMost, atLeast, note = "" }: Measurement): string[] {
  const target = atMost === undefined ? (atLeast === undefined ? "" : `at least ${atLeast}`) : `at most ${atMost}`;
  const met = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
  const shown = value >= 100 ? Math.round(value) : Number(value.toPrecision(3));
  return [name, `${shown} ${unit}`, target, target && (met ? "met" : "MISSED"), note];
}

const words = process.argv.slice(2);
const options = Object.fromEntries(
  words
    .filter((word) => word.startsWith("--"))
    .map((word) => [word.slice(2).split("=")[0], word.replace(/^[^=]*=?/, "")]),
);
const asked = words.filter((word) => !word.startsWith("--"));
const known = readdirSync(`${import.meta.dir}/suites`).map((file) => file.replace(/\.ts$/, ""));
const unknown = asked.find((name) => !known.includes(name));
if (unknown) throw new Error(`there is no suite named ${unknown}; there are: ${known.join(", ")}`);

console.log(`${cpus().length} cores, ${cpus()[0]?.model}, Bun ${Bun.version}`);
for (const name of asked.length > 0 ? asked : known.sort()) {
  const { measure }: { measure: Suite } = await import(`./suites/${name}.ts`);
  console.log(`\n${name}`);
  console.log(columns((await withCleanup(() => measure(options))).map(row)));
}
