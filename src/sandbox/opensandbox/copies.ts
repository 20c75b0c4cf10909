// Host files that a remote sandbox is shown are copies, brought up to date before each use.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { Shown } from "../sandbox.ts";
import type { Api } from "./api.ts";

export function upload(execd: Api, path: string, content: Blob, mode: number): Promise<Response> {
  const form = new FormData();
  // Both parts must be files, and the mode is its octal digits read as a decimal number.
  form.append("metadata", new Blob([JSON.stringify({ path, mode: Number(mode.toString(8)) })]), "metadata.json");
  form.append("file", content, "file");
  return execd.send("POST /files/upload", form);
}

/** Each file's place on the host, by its place in the sandbox. */
function filesOf(shown: Shown): Map<string, string> {
  return new Map(
    shown.flatMap(({ host, at }) => {
      const names = statSync(host).isDirectory() ? [...new Bun.Glob("**").scanSync({ cwd: host, dot: true })] : [""];
      return names.map((name) => [join(at, name), join(host, name)] as const);
    }),
  );
}

/** Uploads what is new or changed, and gives the paths of the copies that are no longer wanted. */
export async function refreshCopies(execd: Api, shown: Shown, versions: Map<string, string>): Promise<string[]> {
  const files = filesOf(shown);
  for (const [at, host] of files) {
    const { size, mtimeMs } = statSync(host);
    if (versions.get(at) === `${size} ${mtimeMs}`) continue;
    await upload(execd, at, Bun.file(host), 0o555);
    versions.set(at, `${size} ${mtimeMs}`);
  }
  const stale = [...versions.keys()].filter((at) => !files.has(at));
  for (const at of stale) versions.delete(at);
  return stale;
}
