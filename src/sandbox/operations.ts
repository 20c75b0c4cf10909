// Carries out one operation of the protocol on a running sandbox.
import type { Command, Operation, Reply } from "./protocol.ts";
import type { Evaluation, Sandbox } from "./sandbox.ts";
import { writeInto } from "./scripts.ts";
import { Spool } from "./spool.ts";

const STATE_LOST = {
  bash: "The shell ended. The next command starts in /workspace, without its variables.",
  python: "Python ended. The next code starts without its variables and imports.",
};

async function execute(sandbox: Sandbox, command: Command, spool: Spool, signal: AbortSignal): Promise<Evaluation> {
  if (command.type !== "program") return sandbox.evaluate(command.type, command.code, spool.take, signal);
  try {
    const { exitCode, stderr } = await sandbox.exec(command.argv, {
      stdin: command.stdin,
      onStdout: spool.take,
      signal,
    });
    await spool.take(Buffer.from(stderr));
    return { exitCode, stateLost: false };
  } catch (error) {
    if (!signal.aborted) throw error;
    return { exitCode: undefined, stateLost: false };
  }
}

export async function operate(sandbox: Sandbox, operation: Operation, cancelled: AbortSignal): Promise<Reply> {
  cancelled.throwIfAborted();
  if (operation.type === "read") {
    const { bytes, size } = await sandbox.readFile(operation.path, operation.maxBytes, operation.offset);
    return { text: bytes.toBase64(), size, notes: [] };
  }
  if (operation.type === "write") {
    await writeInto(sandbox, operation.path, Uint8Array.fromBase64(operation.base64), { append: operation.append });
    return { text: "", notes: [] };
  }
  const spool = new Spool(sandbox, operation.maxBytes);
  const signal = AbortSignal.any([cancelled, AbortSignal.timeout(operation.timeoutMs)]);
  const { exitCode, stateLost } = await execute(sandbox, operation, spool, signal);
  const notes = stateLost && operation.type !== "program" ? [STATE_LOST[operation.type]] : [];
  return { text: await spool.finish(), exitCode, notes };
}
