// npm run release [-- x64|arm64]: the binaries for Linux, and their checksums, in dist/release.
import { rmSync } from "node:fs";
import { version } from "../package.json";
import { build } from "./build.ts";

const ARCHITECTURES = ["x64", "arm64"];
const FOLDER = "dist/release";

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !ARCHITECTURES.includes(name));
if (unknown) throw new Error(`there is no build for ${unknown}; there are: ${ARCHITECTURES.join(", ")}`);

// One file goes to staging and then to prod, so it is named after its commit and not after a tag.
const commit = (await Bun.$`git describe --always --dirty --exclude='*' --abbrev=10`.nothrow().text()).trim();
const release = commit ? `${version}+${commit}` : version;

rmSync(FOLDER, { recursive: true, force: true });
let checksums = "";
for (const architecture of asked.length > 0 ? asked : ARCHITECTURES) {
  const name = `athena-linux-${architecture}`;
  const flags = [`--target=bun-linux-${architecture}`, `--define=process.env.ATHENA_RELEASE="${release}"`];
  const isOwn = architecture === process.arch && process.platform === "linux";
  if (!isOwn)
    console.error(`${name} is bytecode and needs more memory; build it on Linux ${architecture} for machine code.`);
  build(`${FOLDER}/${name}`, { flags, mode: isOwn ? "native" : "bytecode" });
  checksums += `${Bun.SHA256.hash(await Bun.file(`${FOLDER}/${name}`).bytes(), "hex")}  ${name}\n`;
}
await Bun.write(`${FOLDER}/SHA256SUMS`, checksums);
console.log(`Athena ${release}, in ${FOLDER}:\n${checksums.trimEnd()}`);
