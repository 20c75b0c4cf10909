import { invalid } from "../base/errors.ts";

/** The words that run this same Athena, from the binary or from source. */
export function selfCommand(): string[] {
  return Bun.isStandaloneExecutable ? [process.execPath] : [process.execPath, Bun.main];
}

export function ownBinary(command: string): string {
  if (Bun.isStandaloneExecutable) return process.execPath;
  throw invalid(`\`athena ${command}\` works on the compiled binary; \`npm run build\` writes one to dist/athena`);
}
