// Takes one folder out of a repository's archive as it streams by. Nothing is written to disk, and only plain files are kept.
import { createTarDecoder, type TarHeader } from "modern-tar";
import { AthenaError, invalid, messageOf, notFound } from "../../base/errors.ts";
import { isManifest, isPlainPath, MANIFEST, MAX_FILES, MAX_MANIFEST_BYTES, MAX_SKILL_BYTES, TOO_BIG } from "./skill.ts";

const MAX_ARCHIVE_BYTES = 1024 * 1024 * 1024;
/** Unpacking lets other work run after this long. */
const SLICE_MS = 10;
const SUGGESTIONS = 40;

type Download = ReadableStream<Bun.BufferSource>;

interface Unpacked {
  manifest: Uint8Array;
  files: Map<string, Uint8Array>;
  skipped: number;
}

interface Member {
  /** Without the one folder under which GitHub puts everything. */
  path: string;
  header: TarHeader;
  read(): Promise<Uint8Array>;
}

function broken(error: unknown): never {
  if (error instanceof AthenaError) throw error;
  throw new AthenaError("unavailable", `the download from GitHub broke off or is damaged: ${messageOf(error)}`);
}

async function* membersOf(archive: Download): AsyncGenerator<Member> {
  let total = 0;
  let restedAt = performance.now();
  const entries = archive.pipeThrough(new DecompressionStream("gzip")).pipeThrough(createTarDecoder({ strict: true }));
  try {
    for await (const { header, body } of entries) {
      total += header.size + 512;
      if (total > MAX_ARCHIVE_BYTES) throw new AthenaError("too_large", "the repository is over 1 GiB");
      const read = (): Promise<Uint8Array> => Array.fromAsync(body).then((chunks) => Buffer.concat(chunks), broken);
      if (header.type !== "directory") yield { path: header.name.replace(/^[^/]*\//, ""), header, read };
      // An unread body is read to its end, because cancelling it can make the decoder drop the next one.
      for await (const _ of body);
      // A download that has already arrived would be unpacked without ever letting a turn run.
      if (performance.now() - restedAt > SLICE_MS) restedAt = await Bun.sleep(1).then(() => performance.now());
    }
  } catch (error) {
    broken(error);
  }
}

/** A folder on disk cannot hold both `a` and `a/b`. */
function collides(path: string, taken: Iterable<string>): boolean {
  return [...taken].some((other) => `${other}/`.startsWith(`${path}/`) || path.startsWith(`${other}/`));
}

export async function unpackSkill(archive: Download, folder: string): Promise<Unpacked> {
  const prefix = folder === "" ? "" : `${folder}/`;
  const files = new Map<string, Uint8Array>();
  const elsewhere: string[] = [];
  let manifest: Uint8Array | undefined;
  let [seen, bytes, skipped] = [0, 0, 0];
  const isTooBig = (): boolean => seen > MAX_FILES || bytes > MAX_SKILL_BYTES;

  for await (const { path: full, header, read } of membersOf(archive)) {
    // These folders are suggested in an error, which is not fenced, so only names of plain characters are kept.
    const other = /^([\w./-]{1,100})\/SKILL\.md$/.exec(full)?.[1];
    if (other && elsewhere.length < SUGGESTIONS) elsewhere.push(other);
    const isInside = full.startsWith(prefix);
    // Git writes a folder's files together, so the rest of the download is not needed.
    if (manifest && (!isInside || isTooBig())) break;
    if (!isInside) continue;
    const path = full.slice(prefix.length);
    seen++;
    bytes += header.size;
    if (header.type === "file" && isManifest(path)) {
      if (header.size > MAX_MANIFEST_BYTES) throw invalid(`its ${MANIFEST} is over 256 KiB`);
      manifest = await read();
    } else if (isTooBig()) continue;
    else if (header.type !== "file" || !isPlainPath(path) || collides(path, [MANIFEST, ...files.keys()])) skipped++;
    else files.set(path, await read());
  }

  if (!manifest) {
    const hint = elsewhere.length > 0 ? `. Give one of these as path: ${elsewhere.join(", ")}` : "";
    throw notFound(`there is no ${MANIFEST} in ${folder || "the repository's top folder"}${hint}`);
  }
  if (isTooBig()) throw new AthenaError("too_large", `the skill cannot be installed: ${TOO_BIG}`);
  return { manifest, files, skipped };
}
