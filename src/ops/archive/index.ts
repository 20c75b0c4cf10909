// One file with all that a user would miss, laid out as a home is.
import {
  existsSync,
  globSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { AthenaError, invalid, messageOf } from "../../base/errors.ts";
import { flushToDisk, moveDurably } from "../../base/files.ts";
import type { Config } from "../../config.ts";
import { backUp } from "../../store/backup.ts";
import { isSecretName, mayHoldSecret, type SecretFiles, seal, settingsForHere, unseal } from "./secrets.ts";
import { eachEntry, pack, unpack } from "./tar.ts";

const DATABASE = "agent.db";
const SEALED = "settings.sealed";
const MCP = "mcp.json";
const GZIP_MAGIC = "1f8b";

/** The owner chose these paths, so a link that is one of them is resolved. Those inside are not. */
function ownFiles({ home, ATHENA_SKILLS_DIR, ATHENA_INSTRUCTIONS, ATHENA_MCP_CONFIG }: Config): Map<string, string> {
  const paths = Object.entries({
    workspaces: join(home, "workspaces"),
    skills: ATHENA_SKILLS_DIR,
    "instructions.md": ATHENA_INSTRUCTIONS,
    [MCP]: ATHENA_MCP_CONFIG,
  });
  return new Map(paths.filter(([, path]) => existsSync(path)).map(([name, path]) => [name, realpathSync(path)]));
}

function secretFiles({ home, envFile }: Config, mcp: string | undefined): SecretFiles {
  const keys = globSync(["*.key", "mcp-logins/*.json"], { cwd: home }).filter(isSecretName);
  const paths = { ".env": envFile, [MCP]: mcp, ...Object.fromEntries(keys.map((name) => [name, join(home, name)])) };
  return Object.fromEntries(
    Object.entries(paths).flatMap(([name, path]) => (path ? [[name, readFileSync(path, "base64")]] : [])),
  );
}

/** A folder that goes when it is disposed of, or with the next one of its name if the process is killed. */
function scratchFolder(path: string): { path: string } & Disposable {
  const remove = (): void => rmSync(path, { recursive: true, force: true });
  remove();
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return { path, [Symbol.dispose]: remove };
}

/** It is read back before it gets its name. Resolves to what could not be packed whole, and why. */
export async function writeArchive(
  config: Config,
  destination: string,
  passphrase: string | undefined,
): Promise<string[]> {
  if (existsSync(destination)) throw new AthenaError("already_exists", `${destination} already exists`);
  const own = ownFiles(config);
  using scratch = scratchFolder(`${destination}.athena-partial`);
  const packedFolder = [...own.values()].find((path) => realpathSync(scratch.path).startsWith(`${path}/`));
  if (packedFolder) throw invalid(`the archive cannot be inside ${packedFolder}, which goes into it`);
  backUp(config.database, join(scratch.path, DATABASE));
  const sources = new Map([[DATABASE, join(scratch.path, DATABASE)], ...own]);
  const mcp = own.get(MCP);
  const secretMcp = mcp && mayHoldSecret(readFileSync(mcp, "utf8")) ? mcp : undefined;
  if (secretMcp) sources.delete(MCP);
  if (passphrase !== undefined) {
    sources.set(SEALED, join(scratch.path, SEALED));
    writeFileSync(join(scratch.path, SEALED), seal(secretFiles(config, secretMcp), passphrase));
  }
  const partial = join(scratch.path, "archive");
  const faults = await pack(sources, partial);
  await eachEntry(partial, ({ body }) => body.pipeTo(new WritableStream()));
  moveDurably(partial, destination);
  if (secretMcp && passphrase === undefined) faults.push(`${secretMcp} is left out: it may hold a secret`);
  return faults;
}

export async function isArchive(file: string): Promise<boolean> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  return (await Bun.file(file).slice(0, 2).bytes()).toHex() === GZIP_MAGIC;
}

/** An archive, unpacked inside the home so that each part gets to its place by a rename. */
export class Unpacked implements Disposable {
  readonly #scratch: ReturnType<typeof scratchFolder>;
  readonly #names = ["workspaces", "skills", "instructions.md", MCP];

  constructor(private readonly config: Config) {
    this.#scratch = scratchFolder(join(config.home, "unpacked.partial"));
  }

  #path(name: string): string {
    return join(this.#scratch.path, name);
  }

  async read(file: string): Promise<void> {
    try {
      await unpack(file, this.#scratch.path);
      if (!existsSync(this.database)) throw invalid("it is not an archive of `athena backup --all`");
    } catch (error) {
      throw invalid(`${file} cannot be restored: ${messageOf(error)}`);
    }
  }

  get database(): string {
    return this.#path(DATABASE);
  }

  get hasSettings(): boolean {
    return existsSync(this.#path(SEALED));
  }

  /** What will be put in the home, besides the database. */
  get names(): string[] {
    return [...new Set(this.#names)].filter((name) => existsSync(this.#path(name)));
  }

  openSettings(passphrase: string): void {
    const { envFile } = this.config;
    for (const [name, base64] of Object.entries(unseal(readFileSync(this.#path(SEALED)), passphrase))) {
      const bytes = Buffer.from(base64, "base64");
      const content =
        name === ".env" ? settingsForHere(bytes.toString(), envFile ? readFileSync(envFile, "utf8") : "") : bytes;
      mkdirSync(dirname(this.#path(name)), { recursive: true, mode: 0o700 });
      // The archive's open part could hold a link of this name.
      rmSync(this.#path(name), { force: true });
      writeFileSync(this.#path(name), content, { mode: 0o600, flag: "wx" });
      flushToDisk(this.#path(name));
      this.#names.push(name.replace(/\/.*/, ""));
    }
  }

  /** What is in the way moves into `aside`. */
  place(aside: string): void {
    const { home } = this.config;
    for (const name of this.names) {
      if (lstatSync(join(home, name), { throwIfNoEntry: false })) {
        mkdirSync(aside, { recursive: true, mode: 0o700 });
        renameSync(join(home, name), join(aside, name));
      }
      moveDurably(this.#path(name), join(home, name));
    }
  }

  [Symbol.dispose](): void {
    this.#scratch[Symbol.dispose]();
  }
}
