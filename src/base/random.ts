/** 256 random bits that are safe in a URL, a header or a cookie. */
export function randomSecret(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");
}

/** Secrets are stored as this hash, so a copy of the database lets nobody in. */
export function hashSecret(secret: string): string {
  return Bun.SHA256.hash(secret, "hex");
}

/** No I, L, O, 0 or 1, which people mistake for each other. */
const CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789";

/** A code for a person to type. */
export function randomCode(length: number): string {
  const picks = crypto.getRandomValues(new Uint32Array(length));
  return Array.from(picks, (pick) => CODE_ALPHABET.charAt(pick % CODE_ALPHABET.length)).join("");
}
