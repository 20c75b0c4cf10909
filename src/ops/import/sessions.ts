import { fence } from "../../base/fence.ts";
import { excerpt, printable } from "../../base/text.ts";
import type { Entry } from "../../store/entries.ts";
import type { User } from "../../store/users.ts";
import type { Job } from "./job.ts";
import { Converter } from "./messages.ts";
import { RUNS_OF_SESSION, runColumns, type SourceRun } from "./runs.ts";

interface SourceSession {
  id: string;
  user_id: number;
  name: string;
  created_at: number;
  selected: 0 | 1;
}

interface SourceSummary {
  through_seq: number;
  summary: string;
}

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

function freeName(job: Job, user: User, given: string): string {
  const { sessions, db } = job.store;
  const base = excerpt(printable(given), 180).normalize() || "unnamed";
  const existing = sessions.named(user, base);
  const wasImported = existing && db.get("SELECT 1 FROM imports WHERE session_id = ?", existing.id);
  // Opening a chat creates it, so an empty one is in nobody's way.
  if (existing?.nextSeq === 0 && !wasImported) sessions.delete(existing.id);
  let name = base;
  for (let tries = 1; sessions.named(user, name); tries++) name = `${base} (imported${tries > 1 ? ` ${tries}` : ""})`;
  if (name !== given) job.adjusted.add(`the session ${JSON.stringify(given)}, which is now ${JSON.stringify(name)}`);
  return name;
}

function createSession(job: Job, user: User, row: SourceSession): string {
  const id = UUID.test(row.id) && !job.store.sessions.find(row.id) ? row.id : Bun.randomUUIDv7();
  const { created_at } = row;
  job.insert("sessions", {
    id,
    user_id: user.id,
    kind: "chat",
    name: freeName(job, user, row.name),
    created_at,
    updated_at: created_at,
  });
  if (row.selected) job.store.sessions.selectIfNone(user, id);
  job.imported.add("sessions");
  return id;
}

/** None if the session has had a turn here: a summary stands in for all before it, and the source's never saw that turn. */
function usableSummaries(
  { source, store, leftOut }: Job,
  row: SourceSession,
  sessionId: string,
  from: number,
): SourceSummary[] {
  const summaries = source.all<SourceSummary>(
    "SELECT through_seq, summary FROM compactions WHERE session_id = ? AND through_seq >= ? ORDER BY through_seq",
    row.id,
    from,
  );
  if (!store.runs.hasRunHere(sessionId)) return summaries;
  leftOut.add("compactions of sessions that have gone on here", summaries.length);
  return [];
}

/** Appends the messages from `from` on, with their summaries and runs. Returns the `seq` after the source's last. */
function copyHistory(
  job: Job,
  user: User,
  row: SourceSession,
  sessionId: string,
  from: number,
  onMessage: () => void,
): number {
  const { source, store } = job;
  const runs = source.all<SourceRun>(RUNS_OF_SESSION, row.id);
  const runOf = new Map<number, SourceRun>();
  const messages = source.all<{ seq: number; json: string }>(
    "SELECT seq, json FROM messages WHERE session_id = ? AND seq >= ? ORDER BY seq",
    row.id,
    from,
  );
  const end = (messages.at(-1)?.seq ?? from - 1) + 1;
  for (const run of runs)
    for (let seq = Math.max(from, run.first_seq); seq <= run.last_seq && seq < end; seq++) runOf.set(seq, run);
  const summaries = usableSummaries(job, row, sessionId, from);

  const converter = new Converter(store.users.zone(user), job.leftOut);
  /** Where each of the source's messages begins here. One may become several, or none. */
  const placeOf = new Map<number, number>();
  let next = store.sessions.find(sessionId)?.nextSeq ?? 0;
  // The source has no times for messages, and its clock may have been set back between two runs.
  let at = store.transcript.range(sessionId, next - 1, next - 1)[0]?.createdAt ?? row.created_at;
  const append = (entry: Entry, run?: SourceRun): void => {
    next = store.transcript.append(job.tx, sessionId, run?.run_id ?? null, entry, at).seq + 1;
    if (entry.role === "tool" && entry.untrusted) store.sessions.taint(sessionId);
    job.imported.add(entry.role === "marker" ? "compactions" : "messages");
  };
  for (const { seq, json } of messages) {
    const run = runOf.get(seq);
    if (run) at = Math.max(at, seq === run.first_seq ? run.started_at : run.ended_at);
    placeOf.set(seq, next);
    for (const entry of converter.convert(json, at)) append(entry, run);
    if (seq === end - 1) for (const entry of converter.closeCalls()) append(entry, run);
    while (summaries[0] && summaries[0].through_seq <= seq && !converter.isMidCall) {
      const notes = summaries.shift()?.summary ?? "";
      const isTainted = store.sessions.find(sessionId)?.tainted;
      const content = isTainted ? fence(notes, "notes on a chat that read outside text") : notes;
      append({ role: "marker", type: "summary", content, through: next - 1 });
    }
    onMessage();
  }
  for (const run of runs.filter(({ run_id }) => !store.runs.record(run_id))) {
    const first_seq = placeOf.get(run.first_seq) ?? next;
    const after = run.last_seq < run.first_seq ? first_seq : (placeOf.get(run.last_seq + 1) ?? next);
    job.insert("runs", { ...runColumns(run), session_id: sessionId, first_seq, last_seq: after - 1 });
    job.imported.add("runs");
  }
  return end;
}

/** A session that was imported before gets what has been said in the source since. */
export function importSessions(job: Job, onMessage: () => void): void {
  const rows = job.source.all<SourceSession>(
    "SELECT id, user_id, name, created_at, id IN (SELECT session_id FROM selected_sessions) AS selected FROM sessions ORDER BY created_at",
  );
  for (const row of rows) {
    const earlier = job.earlier("sessions", row);
    const user = job.users.get(row.user_id);
    if (!user) job.leftOut.add("sessions of no user");
    else if (earlier?.session_id === null) job.leftOut.add("sessions that were imported before and deleted here");
    else {
      const id = earlier?.session_id ?? createSession(job, user, row);
      job.note("sessions", row, copyHistory(job, user, row, id, earlier?.mark ?? 0, onMessage), id);
    }
  }
}
