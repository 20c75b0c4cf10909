import { invalid } from "../../base/errors.ts";
import type { Layout } from "./layout.ts";

/** systemd's own default, so that a command finds the programs that the service finds. */
const SERVICE_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export function unitFile({ environment, name, binary, home }: Layout): string {
  return `# Written by \`athena install\`. Put changes in a drop-in: systemctl edit ${name}
[Unit]
Description=Athena (${environment})
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
Type=exec
User=${name}
Environment=HOME=${home} ATHENA_HOME=${home} ATHENA_ENV=${environment}
# Past 256 open requests, model calls and messengers would otherwise wait for one another.
Environment=BUN_CONFIG_MAX_HTTP_REQUESTS=4096
WorkingDirectory=${home}
ExecStart=${binary} start
Restart=always
RestartSec=5

# Only Athena gets the signal to stop, so that its turns can finish with their sandboxes.
KillMode=mixed
TimeoutStopSec=120

# A runaway sandbox takes down neither Athena nor the machine.
MemoryMax=80%
TasksMax=4096
OOMPolicy=continue

UMask=0077
NoNewPrivileges=yes
CapabilityBoundingSet=
ProtectSystem=strict
ReadWritePaths=${home}
ProtectHome=yes
PrivateTmp=yes
PrivateDevices=yes
PrivateIPC=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectKernelModules=yes
LockPersonality=yes
RestrictRealtime=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
SystemCallArchitectures=native
SystemCallFilter=~@clock @cpu-emulation @module @obsolete @raw-io @reboot @swap
SystemCallErrorNumber=EPERM

# Left out on purpose. The sandbox needs namespaces, mount calls and a host name of its own, and the kernel
# gives it a /proc only if none of ours is covered: RestrictNamespaces, ProtectHostname, ProtectKernelTunables,
# ProtectKernelLogs, ProtectProc, ProcSubset. The JavaScript compiler rules out MemoryDenyWriteExecute.

[Install]
WantedBy=multi-user.target
`;
}

/** Root runs this script and never the binary, which whoever can deploy has chosen. */
export function commandScript({ environment, name, binary, home }: Layout): string {
  return `#!/bin/sh
# Written by \`athena install\`. Runs a command of Athena's as the ${environment} service's user, with its settings.
set -eu

# The deploy key's forced command: it may upgrade, and all that it chooses is the file.
if [ "\${1-}" = --deploy-key ]; then
  asked=\${SSH_ORIGINAL_COMMAND-}
  checksum=\${asked#"${name} upgrade - --sha256 "}
  case $checksum in
  "$asked" | "" | *[!0-9a-f]*)
    echo "error: this key may only run: ${name} upgrade - --sha256 HEX" >&2
    exit 2
    ;;
  esac
  set -- upgrade - --sha256 "$checksum"
fi

# The service's user may not be able to read the new binary where it lies.
if [ "\${1-}" = upgrade ] && [ -f "\${2-}" ]; then
  exec <"$2"
  shift 2
  set -- upgrade - "$@"
fi

set -- env -i PATH=${SERVICE_PATH} TERM="\${TERM-}" \\
  HOME=${home} ATHENA_HOME=${home} ATHENA_ENV=${environment} ${binary} "$@"
case $(id -un) in
${name}) exec "$@" ;;
root)
  runuser -u ${name} -- test -r "$PWD" || cd /
  exec runuser -u ${name} -- "$@"
  ;;
*)
  echo "error: run it as: sudo ${name}" >&2
  exit 1
  ;;
esac
`;
}

const PUBLIC_KEY = /^((?:ssh|ecdsa|sk)-[\w@.-]+)[ \t]+(AAAA[A-Za-z0-9+/]+={0,2})(?:[ \t].*)?$/;

/** The line of `authorized_keys` that confines a public key to upgrading this environment. */
export function deployKeyLine({ command }: Layout, publicKey: string): string {
  if (publicKey.includes("PRIVATE KEY")) throw invalid("--ci-key was given a private key; give it the .pub file");
  const [, type, key] = PUBLIC_KEY.exec(publicKey.trim()) ?? [];
  if (!key) throw invalid('--ci-key takes one SSH public key, such as "ssh-ed25519 AAAA…", or the file that holds it');
  return `restrict,command="${command} --deploy-key" ${type} ${key}\n`;
}
