import { invalid } from "../../base/errors.ts";
import { excerpt } from "../../base/text.ts";
import { tally } from "../../engine/run/progress.ts";
import type { App } from "../../features/app.ts";
import type { SlashCommand } from "../../features/slash.ts";
import { answerIn } from "../chat/buttons.ts";
import type { Allowances } from "./allowances.ts";

export function turnCommands({ turns, cards }: Pick<App, "turns" | "cards">, allowances: Allowances): SlashCommand[] {
  return [
    {
      name: "stop",
      summary: "Stop the turn in progress, and this chat's Claude Code jobs",
      run: ({ session }) => ({ text: turns.stopChat(session.id) ? "Stopped." : "Nothing is running." }),
    },
    {
      name: "retry",
      summary: "Carry on with a turn that failed or was stopped",
      run: ({ user, session, origin }) => ({ text: "Carrying on.", follow: turns.retry(user, session.id, origin) }),
    },
    {
      name: "undo",
      summary: "Make me forget the last turn",
      run({ user, session }) {
        const { text, effects } = turns.undo(user, session.id);
        const lasting = effects.length > 0 ? ` What it did stays done: ${tally(effects)}.` : "";
        const turn = text === "" ? "the last turn" : `the turn "${excerpt(text, 60)}"`;
        return { text: `I no longer see ${turn}.${lasting}` };
      },
    },
    {
      name: "approvals",
      usage: "[approve|always|deny ID | revoke NAME]",
      summary: "Answer what waits for you, or take back what you allowed",
      run({ user, args, origin }) {
        const [, verb = "", target = ""] = /^(\S*)\s*#?(.*)$/s.exec(args) ?? [];
        const answer = answerIn(`${verb} ${target}`);
        if (answer) {
          const { card, follow } = cards.answer(user, answer, origin);
          return { text: `${answer.decision === "deny" ? "Declined" : "Approved"} #${card.id}.`, follow };
        }
        if (verb === "revoke")
          return {
            text: allowances.revoke(user, target) ? `Revoked ${target}.` : `You have no grant named ${target}.`,
          };
        if (verb !== "") throw invalid("use /approvals approve ID, always ID, deny ID or revoke NAME");
        const open = cards.openFor(user);
        const allowed = allowances.describe(user);
        const parts = open.map(({ id, tool, summary }) => `#${id}, ${tool}:\n${summary.replace(/^/gm, "│ ")}`);
        if (open.length === 0) parts.push("Nothing waits for your approval.");
        else parts.push("Answer with /approvals approve ID or /approvals deny ID.");
        if (allowed) parts.push(allowed);
        const buttons = open.flatMap(({ id, always }) => [
          { label: `Approve #${id}`, command: `/approvals approve ${id}` },
          ...(always ? [{ label: `Always allow #${id}`, command: `/approvals always ${id}` }] : []),
          { label: `Decline #${id}`, command: `/approvals deny ${id}` },
        ]);
        return { text: parts.join("\n\n"), buttons };
      },
    },
  ];
}
