// Moves a conversation between a sandbox and the database. Its files are untrusted, so the host never packs or unpacks them.
import { AthenaError } from "../../base/errors.ts";
import { MIB, type Sandbox } from "../../sandbox/sandbox.ts";
import { bash, writeInto } from "../../sandbox/scripts.ts";
import type { Blobs } from "../../store/blobs.ts";
import type { App } from "../app.ts";
import type { Job } from "./jobs.ts";

export const CONFIG_DIR = "/claude";
const ARCHIVE = "/tmp/projects.tar";
const MAX_ARCHIVE_MIB = 128;
const NO_TRANSCRIPT = 3;

/** A launch that is killed as it starts leaves a transcript with no message, which the program refuses to resume. */
const PACK = `cd ${CONFIG_DIR} && grep -qs '"type":"user"' projects/*/"$1.jsonl" || exit ${NO_TRANSCRIPT}
  exec tar -cf ${ARCHIVE} projects`;
const UNPACK = `tar -xf ${ARCHIVE} -C ${CONFIG_DIR} --no-same-owner && rm ${ARCHIVE}`;

const hashOf = (archive: Uint8Array): string => Bun.SHA256.hash(archive, "hex");

/** Overwrites in place, so the archive's sizes still hold. */
function blankOut(archive: Buffer, secret: string): void {
  const length = Buffer.byteLength(secret);
  for (let at = archive.indexOf(secret); at >= 0; at = archive.indexOf(secret, at + 1))
    archive.fill("*", at, at + length);
}

/** Saves the conversation in `volume` to its job. False if the sandbox has no such conversation. */
export async function capture(
  { store, config }: Pick<App, "store" | "config">,
  sandbox: Sandbox,
  volume: string,
): Promise<boolean> {
  const { exitCode, stderr } = await sandbox.exec(bash(PACK, volume), { cwd: "/" });
  if (exitCode === NO_TRANSCRIPT) return false;
  if (exitCode !== 0) throw new AthenaError("storage", `the conversation could not be packed: ${stderr.trim()}`);
  const { bytes, size } = await sandbox.readFile(ARCHIVE, MAX_ARCHIVE_MIB * MIB);
  if (size > bytes.length)
    throw new AthenaError(
      "too_large",
      `the conversation is over ${MAX_ARCHIVE_MIB} MB, so the job must be reset (/jobs)`,
    );
  const archive = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  for (const secret of config.secrets) blankOut(archive, secret);
  const hash = hashOf(archive);
  const packed = await Bun.zstdCompress(archive, { level: 1 });
  const file = { name: "projects.tar.zst", mime: "application/zstd", bytes: packed };
  await store.db.commit((tx) => {
    const sql = "SELECT * FROM claude_jobs WHERE id = (SELECT job_id FROM claude_volumes WHERE name = ?)";
    const job = tx.get<Job>(sql, volume);
    // A job that is reset or deleted meanwhile gets nothing.
    if (!job) return;
    store.blobs.remove(job.blob_id);
    const { id } = store.blobs.addLasting(job.session_id, file);
    tx.run("UPDATE claude_jobs SET hash = ?, blob_id = ? WHERE id = ?", hash, id, job.id);
    tx.scrub();
  });
  return true;
}

export async function restore(blobs: Blobs, sandbox: Sandbox, { name, hash, blob_id: id }: Job): Promise<void> {
  const saved = id === null ? undefined : blobs.read(id);
  const archive = saved && (await Bun.zstdDecompress(saved.bytes).catch(() => undefined));
  if (!archive || hashOf(archive) !== hash) {
    throw new AthenaError(
      "storage",
      `the saved conversation does not match its hash. Restore a backup, or start over with /jobs reset ${name}`,
    );
  }
  await writeInto(sandbox, ARCHIVE, archive);
  const { exitCode, stderr } = await sandbox.exec(bash(UNPACK));
  if (exitCode !== 0) throw new AthenaError("storage", `the conversation could not be unpacked: ${stderr.trim()}`);
}
