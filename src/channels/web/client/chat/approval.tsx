import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Item } from "../../../http/shapes.ts";
import { hasCode, send } from "../api.ts";
import { moment } from "../format.ts";
import { Icon } from "../ui/icon.tsx";
import { attempt } from "../ui/toasts.tsx";

type Card = Extract<Item, { type: "approval" }>;

/** The summary is the host's own account of the action, and is shown whole and exactly as it is. */
export function Approval({ card, isOpen }: { card: Card; isOpen: boolean }): VNode {
  const [verdict, setVerdict] = useState<string>();
  useEffect(() => {
    const timer = isOpen ? setTimeout(() => setVerdict("Expired"), card.expires_at - Date.now()) : undefined;
    return () => clearTimeout(timer);
  }, [isOpen]);
  const answer = (label: string, body: { approve: boolean; always?: boolean }) => (): void =>
    attempt(async () => {
      setVerdict(label);
      await send("POST", `/approvals/${card.id}`, body).catch((error: unknown) => {
        // The approved turn's own failure shows in the chat.
        if (hasCode(error, "model")) return;
        setVerdict(undefined);
        throw error;
      });
    });
  const waits = isOpen && verdict === undefined;
  return (
    <section class={waits ? "approval open" : "approval"} aria-label={`Approval ${card.id}`}>
      <h2>
        <Icon name="shield" /> {waits ? "Your approval is needed" : (verdict ?? "No longer waiting")}
      </h2>
      <p class="plain">{card.summary}</p>
      {waits && (
        <div class="buttons">
          <button type="button" class="primary" onClick={answer("Approved", { approve: true })}>
            Approve
          </button>
          {card.always && (
            <button type="button" onClick={answer("Always allowed", { approve: true, always: true })}>
              Always allow
            </button>
          )}
          <button type="button" onClick={answer("Declined", { approve: false })}>
            Decline
          </button>
          <span class="muted">Until {moment(card.expires_at)}</span>
        </div>
      )}
    </section>
  );
}
