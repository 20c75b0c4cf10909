// The certificate authority that sandboxes trust for the hosts of their secrets. Its key is new in each process, and never leaves memory.
import "reflect-metadata";
import { KeyObject } from "node:crypto";
import { isIP } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import * as x509 from "@peculiar/x509";
import { DAY } from "../../base/clock.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const NAME = "CN=Athena sandbox proxy";
/** Longer than any process runs. */
const LIFE_MS = 3650 * DAY;

export interface Authority {
  /** In PEM. */
  certificate: string;
  /** What a server needs to answer as this host. */
  identityOf(hostname: string): Promise<SecureContext>;
}

export async function createAuthority(): Promise<Authority> {
  const newKeys = (): Promise<CryptoKeyPair> => crypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const [own, hosts] = await Promise.all([newKeys(), newKeys()]);
  const sign = async (subject: string, publicKey: CryptoKey, extensions: x509.Extension[]): Promise<string> => {
    const certificate = await x509.X509CertificateGenerator.create({
      subject,
      issuer: NAME,
      publicKey,
      signingKey: own.privateKey,
      signingAlgorithm: ALGORITHM,
      notBefore: new Date(Date.now() - DAY),
      notAfter: new Date(Date.now() + LIFE_MS),
      // Python's strict verification wants both identifiers.
      extensions: [
        ...extensions,
        await x509.SubjectKeyIdentifierExtension.create(publicKey),
        await x509.AuthorityKeyIdentifierExtension.create(own.publicKey),
      ],
    });
    return certificate.toString("pem");
  };
  const key = KeyObject.from(hosts.privateKey).export({ type: "pkcs8", format: "pem" }).toString();
  const issued = new Map<string, Promise<SecureContext>>();
  const issue = async (hostname: string): Promise<SecureContext> => {
    const value = hostname.replace(/^\[|\]$|\.$/g, "");
    const cert = await sign("O=Athena", hosts.publicKey, [
      new x509.SubjectAlternativeNameExtension([{ type: isIP(value) ? "ip" : "dns", value }]),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    ]);
    return createSecureContext({ key, cert });
  };
  return {
    certificate: await sign(NAME, own.publicKey, [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ]),
    identityOf: (hostname) => issued.getOrInsertComputed(hostname, issue),
  };
}
