// All of one user's data as files.
import { existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { AthenaError } from "../../../base/errors.ts";
import { appendDurably } from "../../../base/files.ts";
import { head } from "../../../base/text.ts";
import type { Store } from "../../../store/index.ts";
import type { Session } from "../../../store/sessions.ts";
import type { Row } from "../../../store/transcript.ts";
import { formatIdentity, type User } from "../../../store/users.ts";
import type { App } from "../../app.ts";
import { dataMarkdown, sessionMarkdown } from "./markdown.ts";

const PRIVATE_FOLDER = { mode: 0o700, recursive: true };

/** Gives names that are safe and distinct on any file system, those that ignore case included. */
function fileNamer(): (wanted: string) => string {
  const taken = new Set<string>();
  return (wanted) => {
    const safe = head(wanted.replace(/[^\p{L}\p{M}\p{N}._]+/gu, "-"), 100).replace(/^[-.]+|[-.]+$/g, "") || "unnamed";
    let name = safe;
    for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${safe}-${number}`;
    taken.add(name.toLowerCase());
    return name;
  };
}

function sessionJson({ runs }: Store, { id, name, kind, parentId, createdAt }: Session, rows: readonly Row[]): object {
  const { markers = [], messages = [] } = Object.groupBy(
    rows.map(({ seq, runId, createdAt: at, entry }) => ({ seq, ...entry, run_id: runId, created_at: at })),
    ({ role }) => (role === "marker" ? "markers" : "messages"),
  );
  return { id, name, kind, parent_id: parentId, created_at: createdAt, messages, markers, runs: runs.of(id) };
}

/** The files that were sent to the user and have not expired. */
function writeFiles({ blobs }: Store, rows: readonly Row[], folder: string): void {
  for (const { entry } of rows) {
    if (entry.role !== "marker" || entry.type !== "output" || entry.output.kind !== "file") continue;
    const { id, name } = entry.output.file;
    const bytes = blobs.read(id)?.bytes;
    if (!bytes || existsSync(join(folder, id))) continue;
    mkdirSync(join(folder, id), PRIVATE_FOLDER);
    appendDurably(join(folder, id, fileNamer()(name)), bytes);
  }
}

export async function exportUser(
  { store, features, clock }: App,
  user: User,
  folder: string,
): Promise<{ sessions: number; messages: number }> {
  if (statSync(folder, { throwIfNoEntry: false })?.isFile())
    throw new AthenaError("already_exists", `${folder} is a file; name a new folder`);
  mkdirSync(folder, PRIVATE_FOLDER);
  if (readdirSync(folder).length > 0)
    throw new AthenaError("already_exists", `${folder} is not empty; name a new folder`);
  const zone = store.users.zone(user);
  const data: Record<string, unknown> = {};
  for (const feature of features) {
    const exported = await feature.export?.(user);
    if (exported === undefined) continue;
    data[feature.name] = exported;
    appendDurably(join(folder, `${feature.name}.md`), dataMarkdown(feature.name, exported, zone));
  }

  mkdirSync(join(folder, "sessions"), PRIVATE_FOLDER);
  const nameFile = fileNamer();
  const sessions = store.sessions.list(user).flatMap((chat) => [chat, ...store.sessions.children(chat.id)]);
  const written = sessions.map((session) => {
    const rows = store.transcript.range(session.id);
    const name = `${nameFile(session.kind === "chat" ? session.name : `${session.kind} ${session.name}`)}.md`;
    appendDurably(join(folder, "sessions", name), sessionMarkdown(session, rows, zone));
    writeFiles(store, rows, join(folder, "files"));
    return sessionJson(store, session, rows);
  });
  const everything = {
    exported_at: clock.now(),
    user: { identities: store.users.identities(user).map(formatIdentity), timezone: zone },
    features: data,
    spend: store.spend.of(user.id),
    sessions: written,
  };
  appendDurably(join(folder, "athena.json"), `${JSON.stringify(everything, null, 2)}\n`);
  return { sessions: sessions.length, messages: sessions.reduce((total, { messages }) => total + messages, 0) };
}
