// Runs one of the slower suites: the files named test/**/*.NAME.ts, which `bun test` does not pick up by itself.
const [suite, ...options] = process.argv.slice(2);
const files = [...new Bun.Glob(`test/**/*.${suite}.ts`).scanSync()]
  .sort((a, b) => a.localeCompare(b))
  .map((file) => `./${file}`);
if (files.length === 0) throw new Error(`there is no suite named ${suite}`);
process.exit(
  await Bun.spawn([process.execPath, "test", "--timeout=120000", ...options, ...files], {
    stdio: ["inherit", "inherit", "inherit"],
  }).exited,
);
