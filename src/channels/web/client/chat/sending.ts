import type { CommandReply, SessionSummary } from "../../../http/shapes.ts";
import { get, hasCode, post, send } from "../api.ts";

const NAME_GRAPHEMES = 40;
const MAX_NAME_BYTES = 180;
const UNNAMED = "New chat";

export interface Draft {
  text: string;
  files: readonly File[];
  /** Stays the same until the draft changes, so sending it again after a lost answer does no harm. */
  key: string;
}

/** As on the server, `/usr/bin is a path` is a message. */
export function isCommand({ text, files }: Draft): boolean {
  return files.length === 0 && /^\/\w+(\s|$)/.test(text.trim());
}

export function runCommand(sessionId: string, text: string): Promise<CommandReply> {
  return post(`/sessions/${sessionId}/commands`, { text });
}

function base64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(typeof reader.result === "string" ? reader.result.replace(/^[^,]*,?/, "") : "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read`));
    reader.readAsDataURL(file);
  });
}

export async function sendMessage(sessionId: string, { text, files, key }: Draft): Promise<void> {
  const uploads = await Promise.all(
    files.map(async (file) => ({ name: file.name, mime: file.type || undefined, data: await base64(file) })),
  );
  await send("POST", `/sessions/${sessionId}/inputs`, { text, files: uploads }, { "idempotency-key": key });
}

/** A chat is named after the first words of its first message. */
function nameFor(draft: Draft): string {
  const words = isCommand(draft) ? "" : draft.text.trim() || draft.files[0]?.name;
  const line =
    words
      ?.slice(0, 1000)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim() || UNNAMED;
  const graphemes = Array.from(new Intl.Segmenter().segment(line), ({ segment }) => segment).slice(0, NAME_GRAPHEMES);
  while (new Blob(graphemes).size > MAX_NAME_BYTES) graphemes.pop();
  const start = graphemes.join("");
  return start === line ? line : `${start.replace(/(?<=.{20}) \S*$/, "")}…`;
}

/** A command needs a chat to run in and leaves it empty, so that one is used again. */
export async function spareChat(): Promise<string | undefined> {
  const { sessions } = await get<{ sessions: SessionSummary[] }>("/sessions");
  return sessions.find(({ name, messages }) => messages === 0 && name.replace(/ \(\d+\)$/, "") === UNNAMED)?.id;
}

/** Gives the draft's name to the chat `id`, or to a new one. Resolves to the chat's id. */
export async function nameChat(draft: Draft, id: string | undefined, number = 1): Promise<string> {
  const body = { name: nameFor(draft) + (number > 1 ? ` (${number})` : "") };
  try {
    if (id === undefined) return (await post<SessionSummary>("/sessions", body)).id;
    await send("PATCH", `/sessions/${id}`, body);
    return id;
  } catch (error) {
    if (hasCode(error, "already_exists")) return nameChat(draft, id, number + 1);
    throw error;
  }
}
