import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Item } from "../../../http/shapes.ts";
import { get, hasCode, send } from "../api.ts";
import { moment } from "../format.ts";
import { Icon } from "../ui/icon.tsx";
import { attempt } from "../ui/toasts.tsx";

type Card = Extract<Item, { type: "approval" }>;

const HEADINGS: Record<Card["state"], string> = {
  open: "Your approval is needed",
  approved: "Approved",
  declined: "Declined",
  expired: "Expired",
  withdrawn: "Withdrawn",
};

/** The summary is the host's own account of the action, and is shown whole and exactly as it is. */
export function Approval({ card, isOpen }: { card: Card; isOpen: boolean }): VNode {
  const [state, setState] = useState(card.state);
  useEffect(() => {
    if (card.state !== "open") return undefined;
    if (isOpen) {
      const timer = setTimeout(
        () => setState((now) => (now === "open" ? "expired" : now)),
        card.expires_at - Date.now(),
      );
      return () => clearTimeout(timer);
    }
    // It may have ended anywhere, and the feed tells only which cards are still open.
    get<Pick<Card, "state">>(`/approvals/${card.id}`).then(
      (found) => found.state === "open" || setState(found.state),
      (error: unknown) => hasCode(error, "not_found") && setState("withdrawn"),
    );
    return undefined;
  }, [isOpen]);
  const answer = (body: { approve: boolean; always?: boolean }) => (): void =>
    attempt(async () => {
      setState(body.approve ? "approved" : "declined");
      await send("POST", `/approvals/${card.id}`, body).catch((error: unknown) => {
        // The resumed turn's own failure shows in the chat.
        if (hasCode(error, "model")) return;
        setState("open");
        throw error;
      });
    });
  const waits = state === "open";
  return (
    <section class={waits ? "approval open" : "approval"} aria-label={`Approval ${card.id}`}>
      <h2>
        <Icon name="shield" /> {HEADINGS[state]}
      </h2>
      <p class="plain">{card.summary}</p>
      {waits && (
        <div class="buttons">
          <button type="button" class="primary" onClick={answer({ approve: true })}>
            Approve
          </button>
          {card.always && (
            <button type="button" onClick={answer({ approve: true, always: true })}>
              Always allow
            </button>
          )}
          <button type="button" onClick={answer({ approve: false })}>
            Decline
          </button>
          <span class="muted">Until {moment(card.expires_at)}</span>
        </div>
      )}
    </section>
  );
}
