// Files that the user sends are saved in the workspace before the model hears of them.
import { messageOf } from "../../base/errors.ts";
import { storedName } from "../../engine/context/attachments.ts";
import type { NextCall } from "../../engine/hooks.ts";
import type { Computers } from "../../sandbox/computers.ts";
import { WORKSPACE } from "../../sandbox/sandbox.ts";
import type { Blobs } from "../../store/blobs.ts";
import type { FileRef } from "../../store/entries.ts";

/** Gives what to tell the model. A failure is told too, since the turn can often go on without the file. */
export async function saveToInbox(
  computers: Computers,
  blobs: Blobs,
  files: readonly FileRef[],
  next: NextCall,
): Promise<string> {
  const computer = computers.open(next);
  const lines: string[] = [];
  for (const file of files) {
    const path = `${WORKSPACE}/inbox/${storedName(file)}`;
    try {
      const data = await blobs.load(file.id);
      if (!data) continue;
      await computer.write(path, data.bytes);
      lines.push(`The attached file is in the sandbox: ${path}`);
    } catch (error) {
      next.signal.throwIfAborted();
      lines.push(`${storedName(file)} could not be saved in the sandbox: ${messageOf(error)}`);
    }
  }
  return [...computer.notes, ...lines].join("\n");
}
