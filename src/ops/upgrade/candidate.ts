import { appendFileSync, chmodSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { SECOND } from "../../base/clock.ts";
import { invalid, messageOf, systemCode } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";

const MAX_BYTES = 1024 ** 3;
const VERSION_WAIT_MS = 20 * SECOND;

/** A new build, waiting beside the binary so that one rename puts it in place. */
export class Candidate implements Disposable {
  readonly path: string;

  constructor(private readonly binary: string) {
    this.path = `${binary}.${process.pid}.new`;
  }

  async receive(source: ReadableStream<Uint8Array>, sha256: string | undefined): Promise<void> {
    writeFileSync(this.path, "", { mode: 0o600 });
    const hash = new Bun.CryptoHasher("sha256");
    let size = 0;
    for await (const chunk of source) {
      size += chunk.length;
      if (size > MAX_BYTES) throw invalid("the file is over 1 GiB, so it is no Athena");
      hash.update(chunk);
      appendFileSync(this.path, chunk);
    }
    if (sha256 !== undefined && hash.digest("hex") !== sha256.toLowerCase())
      throw invalid("the file does not have that checksum, so it is damaged or cut short; copy it again");
    chmodSync(this.path, 0o755);
  }

  /** Throws unless it runs on this machine and is an Athena. */
  async version(): Promise<string> {
    let said: string;
    try {
      const child = Bun.spawn([this.path, "--version", "--env-file", "/dev/null"], {
        env: {},
        stdio: ["ignore", "pipe", "pipe"],
        timeout: VERSION_WAIT_MS,
        killSignal: "SIGKILL",
      });
      const [output, complaint, status] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
      const version = /^athena (\S+)\n$/.exec(output)?.[1];
      if (status === 0 && version) return version;
      said = `--version ended with ${child.signalCode ?? `status ${status}`}: ${excerpt(complaint || output, 200) || "no output"}`;
    } catch (error) {
      said = systemCode(error) === "ENOEXEC" ? "it is for another processor, or is no program" : messageOf(error);
    }
    throw invalid(`the file is not an Athena that runs on this ${process.platform}-${process.arch} machine (${said})`);
  }

  /** Removes what interrupted upgrades left. */
  sweepOthers(): void {
    const [folder, name] = [dirname(this.binary), basename(this.binary)];
    const leftover = new RegExp(`^${RegExp.escape(name)}\\.(?!${process.pid}\\.)\\d+\\.new$`);
    for (const file of readdirSync(folder)) if (leftover.test(file)) rmSync(join(folder, file), { force: true });
  }

  [Symbol.dispose](): void {
    rmSync(this.path, { force: true });
  }
}
