import { messageOf } from "../../base/errors.ts";
import { attachmentsSince, storedName } from "../../engine/context/attachments.ts";
import type { NextCall } from "../../engine/hooks.ts";
import { Computers } from "../../sandbox/computers.ts";
import { type Backend, inSandbox, type NoBackend, WORKSPACE, workspaceOf } from "../../sandbox/sandbox.ts";
import type { Blobs } from "../../store/blobs.ts";
import type { FileRef, Marker } from "../../store/entries.ts";
import type { App } from "../app.ts";
import type { Feature, Finding } from "../feature.ts";
import { commandTools } from "./commands.ts";
import { cue } from "./cue.ts";
import { fileTools } from "./files.ts";
import { workspaceCommand } from "./workspace-command.ts";

const name = "computer";
const summary = "Python; read, write, edit, view and send sandbox files";
const INBOX = "inbox";

const note = (topic: string, content: string): Marker => ({ role: "marker", type: "note", topic, content });

/** Saves what the user sent, and gives what to tell the model. A failure is told too, since the turn can often go on. */
async function saveToInbox(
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
      const data = blobs.read(file.id);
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

/** Starts a real sandbox, and looks for Python in it. */
async function checkSandbox(backend: Backend): Promise<Finding[]> {
  try {
    const python = await inSandbox(backend, {}, (sandbox) => sandbox.exec(["python3", "--version"]));
    const detail = [`${backend.name} runs commands`, backend.caveat].filter(Boolean).join("; ");
    const works: Finding = { name: "sandbox", status: "ok", detail };
    if (python.exitCode === 0) return [works];
    return [
      works,
      { name: "python", status: "off", detail: "run_code has no python3", fix: "sudo apt install python3" },
    ];
  } catch (error) {
    return [{ name: "sandbox", status: "failed", detail: messageOf(error), ...backend.diagnose() }];
  }
}

function withoutSandbox({ fix, broken, erase }: NoBackend, { log }: Pick<App, "log">): Feature {
  const line = fix && `There is no sandbox, so no shell, files or browser. ${fix}`;
  return {
    name,
    summary,
    tools: [],
    prompt: () => line ?? "",
    check: async () =>
      broken ? checkSandbox(broken) : [{ name: "sandbox", status: "off", detail: "no shell, files or browser", fix }],
    onUserDeleted: (user) => erase(workspaceOf(user).name),
    async background() {
      if (line) log.info(line);
    },
  };
}

export function computerFeature(services: Pick<App, "store" | "log">, computers: Computers | NoBackend): Feature {
  if (!(computers instanceof Computers)) return withoutSandbox(computers, services);
  return {
    name,
    summary,
    cue,
    tools: [...commandTools(computers), ...fileTools(computers)],
    commands: [workspaceCommand(computers, services.store.db)],
    beforeModelCall(next) {
      // Told before the model writes a command that counts on its old folder.
      const loss = computers.takeLossNote(next.session.id);
      const notes = loss ? [note("sandbox", loss)] : [];
      const files = attachmentsSince(INBOX, next.rows);
      if (files.length === 0) return notes;
      return saveToInbox(computers, services.store.blobs, files, next).then((saved) => [...notes, note(INBOX, saved)]);
    },
    onRunEnd(tx, { status }, session) {
      const awaitsAnswer = (): boolean =>
        status === "ok" &&
        services.store.approvals.open(session.userId).some(({ sessionId }) => sessionId === session.id);
      if (session.parentId !== null && !awaitsAnswer()) tx.afterCommit(() => computers.discard(session.id));
    },
    onSessionDeleted: ({ id }) => computers.discard(id),
    onUserDeleted: (user) => computers.backend.erase(workspaceOf(user).name),
    check: () => checkSandbox(computers.backend),
    close: () => computers.close(),
  };
}
