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

export class Copies {
  readonly #versions = new Map<string, string>();

  constructor(private readonly shown: Shown) {}

  /** Uploads what is new or changed, and gives the paths of the copies that are no longer wanted. */
  async refresh(execd: Api): Promise<string[]> {
    const files = filesOf(this.shown);
    for (const [at, host] of files) {
      const { size, mtimeMs } = statSync(host);
      if (this.#versions.get(at) === `${size} ${mtimeMs}`) continue;
      await upload(execd, at, Bun.file(host), 0o555);
      this.#versions.set(at, `${size} ${mtimeMs}`);
    }
    const stale = [...this.#versions.keys()].filter((at) => !files.has(at));
    for (const at of stale) this.#versions.delete(at);
    return stale;
  }
}
