// Saved sign-ins and secrets are encrypted with a key that is not in the database, so a backup or a replica of it opens none.
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { flushToDisk } from "./files.ts";

const NONCE_BYTES = 12;

function keyIn(home: string): Promise<CryptoKey> {
  const path = join(home, "sign-ins.key");
  if (!existsSync(path)) {
    const draft = `${path}.${process.pid}`;
    writeFileSync(draft, crypto.getRandomValues(new Uint8Array(32)), { mode: 0o600, flush: true });
    try {
      // Unlike a rename, it cannot replace a key that another process has just made.
      linkSync(draft, path);
    } catch (error) {
      if (!existsSync(path)) throw error;
    }
    rmSync(draft);
    flushToDisk(home);
  }
  return crypto.subtle.importKey("raw", readFileSync(path), "AES-GCM", false, ["encrypt", "decrypt"]);
}

/** `label` says whose it is, so that it opens under no other row. */
export async function seal(home: string, label: string, text: string): Promise<Uint8Array> {
  const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
  const cipher = { name: "AES-GCM", iv, additionalData: Buffer.from(label) };
  const sealed = await crypto.subtle.encrypt(cipher, await keyIn(home), Buffer.from(text));
  return Buffer.concat([iv, new Uint8Array(sealed)]);
}

/** Undefined if the key or the label is not the one that sealed it. */
export async function unseal(home: string, label: string, sealed: Uint8Array): Promise<string | undefined> {
  const cipher = { name: "AES-GCM", iv: sealed.slice(0, NONCE_BYTES), additionalData: Buffer.from(label) };
  return crypto.subtle.decrypt(cipher, await keyIn(home), sealed.slice(NONCE_BYTES)).then(
    (opened) => Buffer.from(opened).toString(),
    () => undefined,
  );
}
