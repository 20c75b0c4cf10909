// What a sandbox sees of the host, as bubblewrap's arguments.
import { existsSync, lstatSync, readlinkSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { trustedAuthorities } from "../../base/network.ts";
import type { Config } from "../../config.ts";
import { MIB, WORKSPACE } from "../sandbox.ts";
import { SYSTEM_PATH } from "./paths.ts";

export const PROXY_PORT = 3128;
const PROXY = `http://127.0.0.1:${PROXY_PORT}`;

const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib64"];
/** What programs under /usr need of /etc. None of it is secret. */
const SYSTEM_SETTINGS =
  "alternatives ld.so.cache ssl/certs pki/tls/certs pki/ca-trust ca-certificates fonts chromium.d matplotlibrc mime.types";

const ENVIRONMENT = {
  PATH: `${SYSTEM_PATH}:${WORKSPACE}/.local/bin`,
  HOME: WORKSPACE,
  USER: "athena",
  LANG: "C.UTF-8",
  TERM: "dumb",
  MPLBACKEND: "Agg",
  http_proxy: PROXY,
  https_proxy: PROXY,
  no_proxy: "localhost,127.0.0.1",
  NODE_USE_ENV_PROXY: "1",
  // The system folders are read-only, so pip falls back to ~/.local, where every Python finds it. npm -g goes there too.
  PIP_BREAK_SYSTEM_PACKAGES: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  NPM_CONFIG_PREFIX: `${WORKSPACE}/.local`,
  NPM_CONFIG_UPDATE_NOTIFIER: "false",
  NODE_PATH: `${WORKSPACE}/.local/lib/node_modules`,
};

/** Each family of programs has its own name for the file of authorities. */
export const TRUST_VARIABLES =
  "SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO REQUESTS_CA_BUNDLE PIP_CERT NODE_EXTRA_CA_CERTS";

/** Keeps Chromium from telling its maker about forms and passwords. */
const CHROMIUM_POLICY = {
  PasswordManagerEnabled: false,
  PasswordLeakDetectionEnabled: false,
  AutofillAddressEnabled: false,
  AutofillCreditCardEnabled: false,
  ComponentUpdatesEnabled: false,
  NewTabPageLocation: "about:blank",
};

const OWN_FILES = [
  { name: "passwd", at: "/etc", text: `athena:x:1000:1000:Athena:${WORKSPACE}:/bin/bash\n` },
  { name: "group", at: "/etc", text: "athena:x:1000:\n" },
  { name: "hosts", at: "/etc", text: "127.0.0.1 localhost sandbox\n" },
  // Debian's build reads the first, and Playwright's the second.
  ...["/etc/chromium", "/etc/opt/chrome_for_testing"].map((folder) => ({
    name: "athena.json",
    at: `${folder}/policies/managed`,
    text: JSON.stringify(CHROMIUM_POLICY),
  })),
  // A program's command line arrives on its connection, ahead of its input, so no other process's arguments show it.
  { name: "launch", at: undefined, text: `unset "\${!SOCAT_@}"; IFS= read -rd '' script && eval "$script"` },
];

export function tmpfs(path: string, megabytes: number): string[] {
  return ["--size", String(megabytes * MIB), "--tmpfs", path];
}

/** Covers Athena's own files, should the operator keep them in a system folder. */
function masks({ home, database, envFile, ATHENA_MCP_CONFIG, ATHENA_TELEMETRY_DIR }: Config): string[] {
  return [database, `${database}-wal`, envFile, ATHENA_MCP_CONFIG, ATHENA_TELEMETRY_DIR, home]
    .flatMap((path) => (path && existsSync(path) ? [realpathSync(path)] : []))
    .filter((path) => SYSTEM_FOLDERS.some((folder) => path.startsWith(`${folder}/`)))
    .flatMap((path) => (statSync(path).isDirectory() ? tmpfs(path, 1) : ["--ro-bind", "/dev/null", path]));
}

/** New namespaces, no privileges, and the system folders read-only. */
export function isolation(config: Config): string[] {
  return [
    ..."--unshare-all --unshare-user --uid 1000 --gid 1000 --cap-drop ALL --die-with-parent --new-session".split(" "),
    ..."--hostname sandbox --clearenv --proc /proc --ro-bind /proc/sys /proc/sys --dev /dev".split(" "),
    ...SYSTEM_FOLDERS.filter((path) => existsSync(path)).flatMap((path) =>
      lstatSync(path).isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path],
    ),
    ...masks(config),
    ...Object.entries(ENVIRONMENT).flatMap((pair) => ["--setenv", ...pair]),
  ];
}

/** Has programs trust the operator's authorities, as they must behind a proxy that opens TLS. */
export function trust(folder: string, { network }: Config): string[] {
  if (network.authorities === undefined || !existsSync(network.authorities)) return [];
  writeFileSync(join(folder, "authorities.pem"), [...trustedAuthorities(network), ""].join("\n"));
  return TRUST_VARIABLES.split(" ").flatMap((name) => ["--setenv", name, "/run/athena/authorities.pem"]);
}

/** What a working sandbox needs besides. `folder` is the host's folder for this one, which it can only read. */
export function furnishings(folder: string): string[] {
  for (const { name, text } of OWN_FILES) writeFileSync(join(folder, name), text);
  return [
    ...SYSTEM_SETTINGS.split(" ").flatMap((name) => ["--ro-bind-try", `/etc/${name}`, `/etc/${name}`]),
    ...OWN_FILES.flatMap(({ name, at }) => (at ? ["--ro-bind", join(folder, name), join(at, name)] : [])),
    ...["--ro-bind", folder, "/run/athena"],
    ...tmpfs("/run/stderr", 16),
    ...tmpfs("/dev/shm", 256),
    ...tmpfs("/tmp", 512),
  ];
}
