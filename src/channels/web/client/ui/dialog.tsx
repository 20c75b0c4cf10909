import { render, type VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { explain } from "../format.ts";

interface Question {
  title: string;
  /** The button that goes ahead. */
  verb: string;
  /** Says what will be lost. */
  warning?: string;
  field?: { label: string; value: string };
  /** The dialog stays open, with the reason, if this fails. */
  run(value: string): Promise<unknown>;
}

function Dialog({ title, verb, warning, field, run, onClose }: Question & { onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState("");
  useLayoutEffect(() => {
    dialog.current?.showModal();
    input.current?.select();
  }, []);
  const close = (): void => dialog.current?.close();
  const submit = (event: Event): void => {
    event.preventDefault();
    run(input.current?.value ?? "").then(close, (error: unknown) => setProblem(explain(error)));
  };
  return (
    <dialog ref={dialog} class="card" aria-label={title} onClose={onClose}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {warning && <p class="muted">{warning}</p>}
        {field && <input ref={input} dir="auto" aria-label={field.label} defaultValue={field.value} required />}
        {problem && (
          <p class="error" role="alert">
            {problem}
          </p>
        )}
        <div class="actions">
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button type="submit" class={warning ? "danger" : "primary"}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}

export function ask(question: Question): void {
  const host = document.body.appendChild(document.createElement("div"));
  const remove = (): void => {
    render(null, host);
    host.remove();
  };
  render(<Dialog {...question} onClose={remove} />, host);
}
