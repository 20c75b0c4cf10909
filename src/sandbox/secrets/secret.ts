// What a secret is: a name, the hosts that it is for, and a value that fits in a header.
import * as v from "valibot";

/** A shorter one would turn up in answers by chance, and be blanked out of them. */
const MIN_LENGTH = 8;
const MAX_LENGTH = 8192;
const MAX_HOSTS = 20;
/** Variables that the sandbox's own programs depend on. */
const RESERVED =
  /^(PATH|HOME|USER|LANG|TERM|SHELL|PWD|IFS|ENV|TMPDIR|PIP_CERT|NODE_(PATH|OPTIONS)|PYTHON(PATH|HOME)|(LD|LC|BASH|SOCAT|GIT_CONFIG|GIT_SSL|SSL_CERT)_.*|.*_(PROXY|CA_BUNDLE|CA_CERTS))$/;

/** As a URL would spell it, so that a look-alike in another alphabet shows for what it is. */
function canonical(host: string): string {
  const [, name = "", port] = /^([^\s/:@?#\\%]+|\[[\da-f:.]+\])(?::(\d+))?$/i.exec(host.trim()) ?? [];
  const hostname = URL.parse(`https://${name}:${port ?? 443}`)?.hostname.replace(/\.$/, "") ?? "";
  if (!/^([\w-]+(\.[\w-]+)*|\[.+\])$/.test(hostname)) return "";
  return port ? `${hostname}:${Number(port)}` : hostname;
}

export const SecretName = v.pipe(
  v.string(),
  v.regex(/^[A-Z][A-Z0-9_]{0,63}$/, "must be capitals, digits and underscores, such as GITHUB_TOKEN"),
  v.check((name) => !RESERVED.test(name), "is a variable that the sandbox needs for itself"),
);

export const SecretHosts = v.pipe(
  v.array(
    v.pipe(
      v.string(),
      v.transform(canonical),
      v.nonEmpty("must be an exact HOST or HOST:PORT, such as api.github.com, with no scheme, path or *"),
    ),
  ),
  v.minLength(1, "must name a host"),
  v.maxLength(MAX_HOSTS, `must name at most ${MAX_HOSTS} hosts`),
);

/** No message quotes what was given. */
export const SecretValue = v.pipe(
  v.string("must be text"),
  v.trim(),
  v.minLength(MIN_LENGTH, `must have at least ${MIN_LENGTH} characters`),
  v.maxLength(MAX_LENGTH, `must have at most ${MAX_LENGTH} characters`),
  v.regex(/^[ -~]*$/, "must be one line of ASCII, since it goes into a header"),
);

export interface Secret {
  name: string;
  hosts: string[];
}

/** A host that is named with no port stands for all of its ports. */
export function isFor({ hosts }: Secret, hostname: string, port: number): boolean {
  const name = hostname.replace(/\.$/, "");
  return hosts.includes(name) || hosts.includes(`${name}:${port}`);
}

export function describeSecret({ name, hosts }: Secret): string {
  return `${name} (${hosts.join(", ")})`;
}
