import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { explain } from "../format.ts";
import { useWindowEvent } from "../hooks.ts";
import { Icon, IconButton } from "../ui/icon.tsx";
import { MENU_ID, useCommandMenu } from "./command-menu.tsx";
import { clearSent, type Draft, editDraft, useDraft } from "./drafts.ts";

/** The server's limits, checked here too so that a file is refused as it is attached. */
const MAX_FILES = 10;
const MAX_FILE_MB = 20;

interface ComposerProps {
  /** Whose draft it holds. */
  place: string;
  suggestion?: { text: string };
  onSend(draft: Draft): Promise<void>;
  /** Given while a turn is running. */
  onStop?(): void;
  children?: ComponentChildren;
}

/** An on-screen keyboard has no Shift+Enter, and would cover the chat if it opened unasked. */
function isTouch(): boolean {
  return matchMedia("(pointer: coarse)").matches;
}

/** An Escape that closes no menu or dialog. */
function isSpareEscape(event: Event): boolean {
  if (!(event instanceof KeyboardEvent) || event.key !== "Escape" || event.isComposing) return false;
  return !event.defaultPrevented && !document.querySelector("dialog[open], :popover-open");
}

/** The draft is cleared only once the server has accepted it. */
export function Composer({ place, suggestion, onSend, onStop, children }: ComposerProps): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const draft = useDraft(place);
  const { text, files } = draft;
  const [problem, setProblem] = useState("");
  const [isSending, setSending] = useState(false);
  const write = (next: string): void => editDraft(place, { text: next });
  const menu = useCommandMenu(text, write);
  const isBlank = text.trim() === "" && files.length === 0;

  useEffect(() => {
    if (suggestion) write(suggestion.text);
    if (suggestion || !isTouch()) field.current?.focus();
  }, [suggestion]);
  useLayoutEffect(() => {
    field.current?.style.removeProperty("height");
    field.current?.style.setProperty("height", `${field.current.scrollHeight}px`);
  }, [text]);

  const attach = (event: Event, picked: FileList | null | undefined): void => {
    if (!picked?.length) return;
    event.preventDefault();
    const all = [...files, ...picked];
    const fits = all.length <= MAX_FILES && all.reduce((sum, { size }) => sum + size, 0) <= MAX_FILE_MB * 1024 * 1024;
    setProblem(fits ? "" : `A message can carry ${MAX_FILES} files, of ${MAX_FILE_MB} MB together.`);
    if (fits) editDraft(place, { files: all });
  };
  useWindowEvent(
    "dragover",
    (event) => event instanceof DragEvent && event.dataTransfer?.types.includes("Files") && event.preventDefault(),
  );
  useWindowEvent("drop", (event) => event instanceof DragEvent && attach(event, event.dataTransfer?.files));

  useWindowEvent("keydown", (event) => isSpareEscape(event) && onStop?.());

  const submit = (event: Event): void => {
    event.preventDefault();
    if (isBlank || isSending) return;
    setProblem("");
    setSending(true);
    onSend(draft)
      .then(
        () => clearSent(place, draft),
        (error: unknown) => setProblem(explain(error)),
      )
      .finally(() => setSending(false));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.isComposing || event.shiftKey) return;
    if (menu.onKey(event.key)) event.preventDefault();
    else if (event.key === "Enter" && !isTouch()) submit(event);
  };

  return (
    <div class="dock">
      {children}
      {problem && (
        <p class="error" role="alert">
          {problem}
        </p>
      )}
      <form class="composer" onSubmit={submit}>
        {menu.view}
        {files.length > 0 && (
          <div class="files">
            {files.map((file) => (
              <span class="chip" key={file}>
                <Icon name="file" />
                <span>{file.name}</span>
                <IconButton
                  icon="close"
                  label={`Remove ${file.name}`}
                  onClick={() => editDraft(place, { files: files.filter((other) => other !== file) })}
                />
              </span>
            ))}
          </div>
        )}
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={(event) => {
            attach(event, event.currentTarget.files);
            event.currentTarget.value = "";
          }}
        />
        <IconButton icon="clip" label="Attach files" onClick={() => picker.current?.click()} />
        <textarea
          ref={field}
          rows={1}
          dir="auto"
          aria-label="Message"
          aria-controls={menu.view && MENU_ID}
          aria-activedescendant={menu.activeId}
          placeholder={onStop ? "Add to this turn" : "Message, or / for commands"}
          value={text}
          onInput={({ currentTarget }) => write(currentTarget.value)}
          onKeyDown={onKeyDown}
          // A spreadsheet's cells come as text and as a picture, and the text is what is meant.
          onPaste={(event) =>
            (event.clipboardData?.types.includes("text/html") && event.clipboardData.types.includes("text/plain")) ||
            attach(event, event.clipboardData?.files)
          }
        />
        {onStop && <IconButton icon="stop" label="Stop" class="stop" onClick={onStop} />}
        {!(onStop && isBlank) && (
          <button type="submit" class="square primary" aria-label="Send" disabled={isBlank || isSending}>
            <Icon name="up" />
          </button>
        )}
      </form>
    </div>
  );
}
