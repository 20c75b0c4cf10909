// A PDF or text file that the user sends gets an address of its own, at which web_fetch reads it.
import { type Clock, DAY } from "../../base/clock.ts";
import { type Document, decodeText, isPdf } from "../../base/documents/index.ts";
import { notFound } from "../../base/errors.ts";
import { storedName } from "../../engine/attachments.ts";
import type { FileRef } from "../../store/entries.ts";
import type { Store } from "../../store/index.ts";
import type { Session } from "../../store/sessions.ts";

const KEPT_DAYS = 7;
const SAMPLE_BYTES = 4096;

/** Gives what to tell the model. */
export function keepAttachments(
  { db, blobs }: Store,
  clock: Clock,
  session: Session,
  files: readonly FileRef[],
): string[] {
  return db.transaction(() => {
    db.run("DELETE FROM documents WHERE expires_at <= ?", clock.now());
    return files.flatMap((file) => {
      const bytes = blobs.read(file.id)?.bytes;
      if (!bytes || !(isPdf(bytes) || decodeText({ bytes: bytes.subarray(0, SAMPLE_BYTES) }) !== undefined)) return [];
      const address = `attachment:${storedName(file).replaceAll(" ", "_")}`;
      const expiresAt = clock.now() + KEPT_DAYS * DAY;
      db.run(
        "INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?)",
        session.id,
        address,
        expiresAt,
        file.mime,
        bytes,
      );
      return `web_fetch reads the attached file at ${address}`;
    });
  });
}

export function readAttachment({ db }: Store, clock: Clock, session: Session, address: string): Document {
  const document = db.get<Document>(
    "SELECT bytes, mime AS contentType FROM documents WHERE session_id = ? AND address = ? AND expires_at > ?",
    session.parentId ?? session.id,
    address,
    clock.now(),
  );
  if (!document) throw notFound(`this chat has no such attachment. They are kept for ${KEPT_DAYS} days.`);
  return document;
}
