// Moves a conversation between a sandbox and the database. The sandbox can write that tree, so only it packs and unpacks.
import { AthenaError } from "../../base/errors.ts";
import { MIB, type Sandbox } from "../../sandbox/sandbox.ts";
import { bash } from "../../sandbox/scripts.ts";
import type { Db } from "../../store/db.ts";
import type { Job } from "./jobs.ts";

export const CONFIG_DIR = "/claude";
const ARCHIVE = "/tmp/projects.tar";
const MAX_ARCHIVE_MIB = 128;
/** Each is a commit of its own, so that a long conversation holds up nothing else. */
const PART_BYTES = MIB;
const NO_TRANSCRIPT = 3;

/** A launch that is killed as it starts leaves a transcript with no message, which the program refuses to resume. */
const PACK = `cd ${CONFIG_DIR} && grep -qs '"type":"user"' projects/*/"$1.jsonl" || exit ${NO_TRANSCRIPT}
  exec tar -cf ${ARCHIVE} projects`;
const UNPACK = `tar -xf ${ARCHIVE} -C ${CONFIG_DIR} --no-same-owner && rm ${ARCHIVE}`;

async function hashOf(archive: Uint8Array): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", archive.slice())).toHex();
}

/** Overwrites in place, so the archive's sizes still hold. */
function blankOut(archive: Buffer, secrets: readonly string[]): void {
  for (const secret of secrets)
    for (let at = archive.indexOf(secret); at >= 0; at = archive.indexOf(secret, at + 1))
      archive.fill("*", at, at + secret.length);
}

export class Transcripts {
  constructor(
    private readonly db: Db,
    private readonly secrets: readonly string[],
  ) {}

  /** Saves the conversation for the job that `volume` holds news of. False if the sandbox has no such conversation. */
  async capture(sandbox: Sandbox, volume: string): Promise<boolean> {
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
    blankOut(archive, this.secrets);
    const [hash, packed] = await Promise.all([hashOf(archive), Bun.zstdCompress(archive, { level: 1 })]);
    await this.#save(volume, hash, packed);
    return true;
  }

  /** The earlier capture stands until the last commit. A job that is reset or deleted meanwhile gets nothing. */
  async #save(volume: string, hash: string, packed: Uint8Array): Promise<void> {
    const { db } = this;
    const job = "SELECT job_id FROM claude_volumes WHERE name = ?1 AND job_id IS NOT NULL";
    for (let part = 0; part * PART_BYTES < packed.length; part++) {
      const bytes = packed.subarray(part * PART_BYTES, (part + 1) * PART_BYTES);
      const insert = `INSERT OR REPLACE INTO claude_transcripts SELECT job_id, ?2, ?3, ?4 FROM (${job})`;
      await db.commit(() => db.run(insert, volume, hash, part, bytes));
    }
    await db.commit(() => {
      db.run(`UPDATE claude_jobs SET hash = ?2 WHERE id = (${job})`, volume, hash);
      db.run(`DELETE FROM claude_transcripts WHERE job_id = (${job}) AND hash <> ?2`, volume, hash);
    });
  }

  async restore(sandbox: Sandbox, { id, name, hash }: Job): Promise<void> {
    const parts = this.db.all<{ bytes: Uint8Array }>(
      "SELECT bytes FROM claude_transcripts WHERE job_id = ? AND hash = ? ORDER BY part",
      id,
      hash,
    );
    const archive = await Bun.zstdDecompress(Buffer.concat(parts.map(({ bytes }) => bytes))).catch(() => undefined);
    if (!archive || (await hashOf(archive)) !== hash) {
      throw new AthenaError(
        "storage",
        `the saved conversation does not match its hash. Restore a backup, or start over with /jobs reset ${name}`,
      );
    }
    await sandbox.writeFile(ARCHIVE, archive);
    const { exitCode, stderr } = await sandbox.exec(bash(UNPACK));
    if (exitCode !== 0) throw new AthenaError("storage", `the conversation could not be unpacked: ${stderr.trim()}`);
  }
}
