// Trees of files in a gzipped tar, a piece at a time. A link is stored and made again as a link, and never followed:
// a workspace's are made by a model, and may point anywhere on the host.
import {
  closeSync,
  constants,
  createReadStream,
  createWriteStream,
  fstatSync,
  futimesSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { createTarDecoder, createTarPacker, type ParsedTarEntry, type TarPackController } from "modern-tar";
import { invalid, messageOf, systemCode } from "../../base/errors.ts";

const PIECE_BYTES = 1024 * 1024;
/** With the folder that it is unpacked into, a longer name would pass the system's limit. */
const MAX_NAME_BYTES = 3000;

class Packer {
  readonly faults: string[] = [];

  constructor(private readonly tar: TarPackController) {}

  async add(path: string, name: string): Promise<void> {
    let opened: number | string;
    try {
      if (Buffer.byteLength(name) > MAX_NAME_BYTES) throw invalid("its path is too long");
      const stats = lstatSync(path);
      if (stats.isSymbolicLink()) opened = readlinkSync(path);
      else if (!stats.isFile() && !stats.isDirectory()) return;
      else opened = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    } catch (error) {
      return void this.faults.push(`${name} is left out: ${systemCode(error) ?? messageOf(error)}`);
    }
    if (typeof opened === "string") return this.tar.add({ name, type: "symlink", linkname: opened, size: 0 }).close();
    try {
      await this.#addOpened(opened, path, name);
    } finally {
      closeSync(opened);
    }
  }

  async #addOpened(handle: number, path: string, name: string): Promise<void> {
    const stats = fstatSync(handle);
    const header = { mode: stats.mode & 0o777, mtime: new Date(Math.max(0, stats.mtimeMs)) };
    if (stats.isDirectory()) {
      await this.tar.add({ ...header, name: `${name}/`, type: "directory", size: 0 }).close();
      // Through its handle, since a running sandbox could swap the folder for a link. Only Linux has such sandboxes.
      const folder = process.platform === "linux" ? `/proc/self/fd/${handle}` : path;
      for (const child of readdirSync(folder).sort()) await this.add(`${folder}/${child}`, `${name}/${child}`);
    } else if (stats.isFile()) {
      const body = this.tar.add({ ...header, name, type: "file", size: stats.size }).getWriter();
      let read = 0;
      for (let at = 0; at < stats.size; at += PIECE_BYTES) {
        const piece = Buffer.alloc(Math.min(PIECE_BYTES, stats.size - at));
        read += readSync(handle, piece, 0, piece.length, at);
        await body.write(piece);
      }
      await body.close();
      if (read < stats.size || fstatSync(handle).mtimeMs !== stats.mtimeMs)
        this.faults.push(`${name} changed while it was being read`);
    }
  }
}

/** `sources` gives the path of each name at the archive's top. Pipes and sockets are passed over. Resolves to what could not be packed whole, and why. */
export async function pack(sources: ReadonlyMap<string, string>, destination: string): Promise<string[]> {
  const { readable, controller } = createTarPacker();
  const packer = new Packer(controller);
  const addAll = async (): Promise<void> => {
    for (const [name, path] of sources) await packer.add(path, name);
    controller.finalize();
  };
  addAll().catch((error: unknown) => controller.error(error));
  await pipeline(readable, createGzip({ level: 1 }), createWriteStream(destination, { mode: 0o600 }));
  return packer.faults;
}

/** Throws unless the archive is whole, which is known only at its end. */
export async function eachEntry(file: string, visit: (entry: ParsedTarEntry) => Promise<void>): Promise<void> {
  const { readable, writable } = createTarDecoder({ strict: true });
  const feed = async (bytes: AsyncIterable<Uint8Array>): Promise<void> => {
    const writer = writable.getWriter();
    for await (const piece of bytes) await writer.write(piece);
    await writer.close();
  };
  const visitAll = async (): Promise<void> => {
    for await (const entry of readable) await visit(entry);
  };
  await Promise.all([pipeline(createReadStream(file), createGunzip({ chunkSize: 256 * 1024 }), feed), visitAll()]);
}

/** `folder` is empty. An entry goes only into a folder that an earlier one made, and replaces nothing, so none passes through a link. */
export function unpack(file: string, folder: string): Promise<void> {
  const folders = new Set([""]);
  return eachEntry(file, async ({ header: { name, type, linkname = "", mode = 0o600, mtime }, body }) => {
    const parts = name.replace(/\/$/, "").split("/");
    if (parts.some((part) => ["", ".", ".."].includes(part)) || !folders.has(parts.slice(0, -1).join("/")))
      throw invalid(`its entry ${JSON.stringify(name)} lies outside its folders`);
    const path = join(folder, ...parts);
    if (type === "file") {
      const handle = openSync(path, "wx", mode & 0o777);
      try {
        for await (const piece of body) writeFileSync(handle, piece);
        if (mtime) futimesSync(handle, mtime, mtime);
      } finally {
        closeSync(handle);
      }
      return;
    }
    await body.cancel();
    if (type === "symlink" && parts.length > 1) return symlinkSync(linkname, path);
    if (type !== "directory") throw invalid(`its entry ${JSON.stringify(name)} is of a kind that Athena never packs`);
    mkdirSync(path, { mode: (mode & 0o777) | 0o700 });
    folders.add(parts.join("/"));
  });
}
