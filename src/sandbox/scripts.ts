// The shell text that both back ends run.
import { AthenaError, invalid } from "../base/errors.ts";
import { type ExecOptions, type Sandbox, WORKSPACE } from "./sandbox.ts";

/** One shell word, whatever the text holds. */
export function quote(text: string): string {
  if (text.includes("\0")) throw invalid("a command or path cannot hold a NUL character.");
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Replaces the shell with the program. */
export function execScript(argv: readonly string[], { env = {}, cwd = WORKSPACE }: ExecOptions): string {
  const exports = Object.entries(env).map(([name, value]) => `export ${quote(`${name}=${value}`)}`);
  return [`cd -- ${quote(cwd)}`, ...exports, `exec ${argv.map(quote).join(" ")}`].join(" && ");
}

/** A command line that runs `script` with `args` as $1, $2 and so on. */
export function bash(script: string, ...args: string[]): string[] {
  return ["bash", "--norc", "-c", script, "bash", ...args];
}

export function absolute(path: string): string {
  const rooted = path.replace(/^~(?=\/|$)/, WORKSPACE);
  return rooted.startsWith("/") ? rooted : `${WORKSPACE}/${rooted}`;
}

export function noSuchFile(path: string): AthenaError {
  return new AthenaError("not_found", `${path} does not exist, or is not a readable file.`);
}

export function hasEnded(reason: string): AthenaError {
  return new AthenaError("unavailable", `the sandbox was stopped because ${reason}.`);
}

/** The old file stays whole until the new one is, should the room run out. A link still leads to it, and its mode is kept. */
const REPLACE = `trap '' XFSZ; old=$(realpath -- "$1") && new=$(mktemp -- "\${old%/*}/.athena-XXXXXX") || exit
  cat >"$new" 2>/dev/null && chmod --reference="$old" "$new" && exec mv -f -- "$new" "$old"
  rm -f -- "$new"; exit 1`;

/**
 * Makes the folders above the file. A file that cannot be replaced is left as it was.
 * A pipe or a device is refused, since writing to one can block for ever.
 */
export async function writeInto(
  sandbox: Sandbox,
  path: string,
  content: string | Uint8Array,
  { append = false } = {},
): Promise<void> {
  const script = `[[ -f $1 || ! -e $1 ]] || { echo "it is not a regular file" >&2; exit 1; }
    ${append ? "" : `if [[ -s $1 && -w $1 ]]; then ${REPLACE}; fi`}
    [[ -d \${1%/*}/ ]] || mkdir -p -- "\${1%/*}" && exec cat ${append ? ">>" : ">"} "$1"`;
  const { exitCode, stderr } = await sandbox.exec(bash(script, absolute(path)), { stdin: content });
  if (exitCode !== 0) throw invalid(`cannot write ${path}: ${stderr.trim().split(": ").at(-1) || "there is no room"}.`);
}
