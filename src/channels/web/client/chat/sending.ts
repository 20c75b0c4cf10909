import type { Command, CommandReply, SessionSummary } from "../../../http/shapes.ts";
import { get, hasCode, post, send } from "../api.ts";
import { keep, kept } from "../tab.ts";
import type { Draft } from "./drafts.ts";

const NAME_GRAPHEMES = 40;
const MAX_NAME_BYTES = 180;
const UNNAMED = "New chat";
const LAST_BEGUN = "last-begun";

/** `/etc is which folder?` is a message. An unknown word alone is a mistyped command, which gets the list. */
export async function isCommand({ text, files }: Draft): Promise<boolean> {
  const [, word, more] = /^\/(\w+)(\s|$)/.exec(text.trim().toLowerCase()) ?? [];
  if (files.length > 0 || !word) return false;
  if (!more || word === "help") return true;
  return (await get<{ commands: Command[] }>("/commands")).commands.some(({ name }) => name === word);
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
function nameFor(draft: Draft | undefined): string {
  const words = draft?.text.trim() || draft?.files[0]?.name;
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

/** `/new` calls a chat `chat-7`. */
export function isUnnamed(name: string): boolean {
  return isSpareName(name) || /^chat-\d+$/.test(name);
}

function isSpareName(name: string): boolean {
  return name.replace(/ \(\d+\)$/, "") === UNNAMED;
}

/**
 * The chat for a first message, or with none, for a command. A message that is sent again goes where it went before,
 * since its key counts only there. A chat that a command or a failed message left empty is used again.
 */
export async function chatFor(message: Draft | undefined): Promise<string> {
  const { sessions } = await get<{ sessions: SessionSummary[] }>("/sessions");
  const last = kept(LAST_BEGUN, { id: "", key: "" });
  if (last.key === message?.key && sessions.some(({ id }) => id === last.id)) return last.id;
  const spare = sessions.find(({ id, name, messages }) => messages === 0 && (id === last.id || isSpareName(name)));
  const id = await nameChat(message, spare?.id);
  keep(LAST_BEGUN, { id, key: message?.key ?? "" });
  return id;
}

/** Gives the draft's name to the chat `id`, or to a new one. Resolves to the chat's id. */
export async function nameChat(draft: Draft | undefined, id: string | undefined, number = 1): Promise<string> {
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
