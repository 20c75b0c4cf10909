// The settings and keys, which an archive holds only under a passphrase.
import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from "node:crypto";
import { parse as parseJsonc } from "jsonc-parser/lib/esm/main.js";
import * as v from "valibot";
import { invalid } from "../../base/errors.ts";
import { isRecord } from "../../base/parse.ts";

const SALT_BYTES = 16;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const SCRYPT = { N: 2 ** 17, r: 8, p: 1, maxmem: 2 ** 28 };

/** Each file's content in base64, by its path in the home. */
const Files = v.record(
  v.pipe(v.string(), v.regex(/^(\.env|mcp\.json|[\w-]+\.key|mcp-logins\/\w+\.json)$/)),
  v.string(),
);
export type SecretFiles = v.InferOutput<typeof Files>;

export function isSecretName(name: string): boolean {
  return v.is(Files, { [name]: "" });
}

function keyOf(passphrase: string, salt: Uint8Array): Buffer {
  return scryptSync(passphrase.normalize(), salt, 32, SCRYPT);
}

/** Salt, nonce, AES-256-GCM of the files as JSON, and its tag. */
export function seal(files: SecretFiles, passphrase: string): Buffer {
  const [salt, nonce] = [randomBytes(SALT_BYTES), randomBytes(NONCE_BYTES)];
  const cipher = createCipheriv("aes-256-gcm", keyOf(passphrase, salt), nonce);
  return Buffer.concat([salt, nonce, cipher.update(JSON.stringify(files)), cipher.final(), cipher.getAuthTag()]);
}

export function unseal(sealed: Buffer, passphrase: string): SecretFiles {
  const start = SALT_BYTES + NONCE_BYTES;
  let text: string;
  try {
    const key = keyOf(passphrase, sealed.subarray(0, SALT_BYTES));
    const cipher = createDecipheriv("aes-256-gcm", key, sealed.subarray(SALT_BYTES, start));
    cipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    text = Buffer.concat([cipher.update(sealed.subarray(start, -TAG_BYTES)), cipher.final()]).toString();
  } catch {
    throw invalid("that is not the archive's passphrase; nothing was restored");
  }
  return v.parse(Files, JSON.parse(text));
}

/** A password or a query in an address, a word that announces a secret, or a long run of letters with a digit. */
const SECRET_SIGN = /:\/\/[^/\s"]*@|:\/\/[^\s"]*\?|key|token|secret|passw|auth|(?=[\w-]{0,40}\d)[\w-]{20}/i;

function isSuspect(value: unknown, isCredential: boolean): boolean {
  if (Array.isArray(value)) return value.some((item) => isSuspect(item, isCredential));
  if (isRecord(value))
    return Object.entries(value).some(([name, item]) =>
      isSuspect(item, isCredential || /^(env|headers)$|secret|token|key|passw/i.test(name)),
    );
  const literal = String(value).replace(/\$\{\w+\}/g, "");
  return isCredential ? !/^(Bearer|Basic)?\s*$/i.test(literal) : SECRET_SIGN.test(literal);
}

/** Errs towards yes: any variable or header that is spelt out counts, and so does a file with comments or faults. */
export function mayHoldSecret(mcpJson: string): boolean {
  const faults: Parameters<typeof parseJsonc>[1] = [];
  const servers: unknown = parseJsonc(mcpJson, faults, { allowTrailingComma: true, disallowComments: true });
  return faults.length > 0 || isSuspect(servers, false);
}

/** Settings that name places on one machine. */
const LOCAL_LINE = /^\s*(export\s+)?ATHENA_(HOME|DB|ADDR|INSTRUCTIONS|SKILLS_DIR|MCP_CONFIG|TELEMETRY_DIR)\s*=/;

/** The archive's settings, with this machine's own places in the stead of the old one's. */
export function settingsForHere(archived: string, current: string): string {
  const travelling = archived
    .trimEnd()
    .split("\n")
    .map((line) => (LOCAL_LINE.test(line) ? `# ${line}` : line));
  return `${[...travelling, ...current.split("\n").filter((line) => LOCAL_LINE.test(line))].join("\n")}\n`;
}
