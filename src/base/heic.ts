// The photos of iPhones. Their decoder's licence keeps it out of the binary, so libheif's own program is used.
import { mkdtemp, readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { SECOND } from "./clock.ts";

const TIMEOUT_MS = 20 * SECOND;

export function isHeic(bytes: Uint8Array): boolean {
  return /^ftyp(hei[cxms]|hev[cx]|mif1.*heic)/s.test(Buffer.from(bytes.subarray(4, 40)).toString("latin1"));
}

/** Undefined where `heif-convert` is not installed, or cannot read the photo. */
export async function heicAsJpeg(bytes: Uint8Array): Promise<Uint8Array | undefined> {
  const program = Bun.which("heif-convert");
  if (!program) return undefined;
  const cwd = await mkdtemp(join(tmpdir(), "athena-heic-"));
  try {
    await Bun.write(join(cwd, "in.heic"), bytes);
    const { exited } = Bun.spawn([program, "in.heic", "out.jpg"], {
      cwd,
      env: {},
      stdio: ["ignore", "ignore", "ignore"],
      timeout: TIMEOUT_MS,
      killSignal: "SIGKILL",
    });
    if ((await exited) !== 0) return undefined;
    // A file of several pictures gives out-1.jpg, out-2.jpg and so on.
    const photo = (await readdir(cwd)).find((name) => /^out(-1)?\.jpg$/.test(name));
    return photo === undefined ? undefined : await Bun.file(join(cwd, photo)).bytes();
  } finally {
    await rm(cwd, { recursive: true });
  }
}
