// A document that the user sends gets an address of its own, at which web_fetch reads it.
import { type Document, kindOf } from "../../base/documents/document.ts";
import { notFound } from "../../base/errors.ts";
import { storedName } from "../../engine/context/attachments.ts";
import { KEPT_DAYS } from "../../store/blobs.ts";
import type { FileRef } from "../../store/entries.ts";
import type { Store } from "../../store/index.ts";
import type { Session } from "../../store/sessions.ts";

/** Gives what to tell the model. */
export function keepAttachments({ db, blobs }: Store, files: readonly FileRef[]): string[] {
  return db.transaction(() =>
    files.flatMap((file) => {
      const bytes = blobs.read(file.id)?.bytes;
      if (!bytes || !kindOf(bytes)) return [];
      const address = `attachment:${storedName(file).replaceAll(" ", "_")}`;
      blobs.keepAt(file.id, address);
      return `web_fetch reads the attached file at ${address}`;
    }),
  );
}

export async function readAttachment({ blobs }: Store, session: Session, address: string): Promise<Document> {
  const file = blobs.readAt(session.parentId ?? session.id, address);
  if (!file) throw notFound(`this chat has no such attachment. They are kept for ${KEPT_DAYS} days.`);
  return { bytes: file.bytes, contentType: file.mime };
}
