// A reminder as it is about to be saved, and the card that asks the user about a task.

import * as v from "valibot";
import { DAY } from "../../base/clock.ts";
import { invalid } from "../../base/errors.ts";
import { NO_REACH, Reach, type ReachFields, reachOf } from "../../base/reach.ts";
import type { ToolContext } from "../../engine/tools/tool.ts";
import { reachOnCard } from "../../engine/tools/way-out.ts";
import type { Consent } from "../../store/approvals.ts";
import type { User } from "../../store/users.ts";
import type { App } from "../app.ts";
import { MAX_TASK_RUNS_DAILY } from "./firing.ts";
import { inWords, nextRun } from "./recurrence.ts";
import { amended, given, Plan, plan, type Schedule } from "./schedule.ts";
import { type Kind, type Reminder, reachOfTask, recurrenceOf } from "./table.ts";
import { when } from "./views.ts";

const MAX_TEXT_BYTES: Record<Kind, number> = { notify: 1000, agent_task: 2000 };

/** An approval holds the draft that the user saw. Reading `in_minutes` again when they answer would give another time. */
const Draft = v.object({ text: v.string(), reach: v.nullish(Reach, null), ...Plan.entries });
type Draft = v.InferOutput<typeof Draft>;

export function columnsOf({
  text,
  recurrence,
  first,
  reach,
}: Draft): Pick<Reminder, "text" | "recurrence" | "next_run_at" | "reach"> {
  return {
    text,
    recurrence: recurrence && JSON.stringify(recurrence),
    next_run_at: first,
    reach: reach && JSON.stringify(reach),
  };
}

function cleanText(kind: Kind, written: string): string {
  const text = written.replaceAll("\r\n", "\n").trim();
  if (text === "") throw invalid("text must not be blank");
  if (/[^\P{Cc}\n\t]/u.test(text)) throw invalid("text must have no control characters");
  if (Buffer.byteLength(text) > MAX_TEXT_BYTES[kind])
    throw invalid(`text must be at most ${MAX_TEXT_BYTES[kind]} bytes; shorten it`);
  return text;
}

/** A task needs the sites of the addresses in its text, whether or not the model thought of naming them. */
function reachFor(text: string, { sites, secrets }: ReachFields, before: Reach): Reach {
  const written = text.match(/https?:\/\/[\w.:-]*\w/gi) ?? [];
  return reachOf({ sites: [...(sites ?? before.sites), ...written], secrets: secrets ?? before.secrets });
}

function exceedsDailyLimit({ recurrence, first }: Plan, zone: string): boolean {
  let at: number | null = first;
  for (let runs = 0; at !== null && runs < MAX_TASK_RUNS_DAILY; runs++)
    at = recurrence && nextRun(recurrence, at, zone);
  return at !== null && at < first + DAY;
}

/** The model's text comes last, so that nothing in it can pass for a line that Athena wrote. */
export function taskConsent(action: string, draft: Draft, zone: string, isGuarded: boolean): Consent {
  const reach = isGuarded ? draft.reach : null;
  const wayOut = reach ? "web search. For a site or a secret that is not listed here, it asks" : "the internet";
  const lines = [
    `${action} It runs unattended, with your tools, your budget and ${wayOut}.`,
    ...reachOnCard(reach ?? NO_REACH),
    `When: ${inWords(draft.recurrence)}`,
    `Next run: ${when(draft.first, zone)} (${zone})`,
    exceedsDailyLimit(draft, zone) &&
      `At most ${MAX_TASK_RUNS_DAILY} scheduled tasks run in any 24 hours, so some runs will be skipped.`,
    `Task:\n${draft.text}`,
  ];
  return { summary: lines.filter(Boolean).join("\n"), payload: draft };
}

type Creation = Schedule & ReachFields & { kind?: Kind | null; text: string };
type Update = Schedule & ReachFields & { id: number; text?: string | null };

export class Drafts {
  constructor(private readonly app: Pick<App, "store" | "clock" | "config">) {}

  ofNew(user: User, { kind, text, sites, secrets, ...schedule }: Creation): Draft {
    const reach = kind === "agent_task" ? reachFor(text, { sites, secrets }, NO_REACH) : null;
    return { text: cleanText(kind ?? "notify", text), reach, ...this.#plan(user, schedule) };
  }

  ofChange(user: User, reminder: Reminder, { id: _id, text, sites, secrets, ...schedule }: Update): Draft {
    const [change, recurrence] = [given(schedule), recurrenceOf(reminder)];
    const moves = Object.keys(change).length > 0;
    const isTask = reminder.kind === "agent_task";
    const namesReach = isTask && Boolean(sites ?? secrets);
    if (!moves && !text && !namesReach) throw invalid("give a new text, a new schedule or both");
    const [now, zone] = [this.app.clock.now(), this.app.store.users.zone(user)];
    const next = recurrence ? nextRun(recurrence, now, zone) : reminder.due_at;
    const unchanged = { recurrence, first: next ?? now };
    const asked = moves ? this.#plan(user, amended(recurrence, change, now, zone)) : unchanged;
    // Naming the same interval again must not restart it.
    const isSame = !change.at && !change.in_minutes && inWords(asked.recurrence) === inWords(recurrence);
    const planned = isSame ? unchanged : asked;
    const before = reachOfTask(reminder);
    const reach =
      namesReach || before
        ? reachFor(text ?? (before ? "" : reminder.text), { sites, secrets }, before ?? NO_REACH)
        : null;
    return { text: text ? cleanText(reminder.kind, text) : reminder.text, reach, ...planned };
  }

  /** The draft that the user approved, if any, as of now: time has passed, and the zone may have changed, since its card. */
  approvedIn({ approved, user }: ToolContext): Draft | undefined {
    if (!approved) return undefined;
    const [draft, now] = [v.parse(Draft, approved.payload), this.app.clock.now()];
    const first = draft.recurrence ? nextRun(draft.recurrence, now, this.app.store.users.zone(user)) : draft.first;
    if (first === null || first <= now)
      throw invalid("its time passed while it waited for approval; ask the user for a new one");
    return { ...draft, first };
  }

  #plan(user: User, schedule: Schedule): Plan {
    const { store, clock, config } = this.app;
    const zone = store.users.zone(user);
    const planned = plan(schedule, clock.now(), zone);
    // A server's own zone is usually UTC, and says nothing about where its user lives.
    const isGuess = !store.users.chosenZone(user) && !config.ATHENA_TIMEZONE;
    if (isGuess && (schedule.at || schedule.time || schedule.cron)) {
      throw invalid(
        `nothing was set, because the time zone ${zone} is only a guess. Unless the user has said where they are, ask. Then call timezone_set(timezone) and try again`,
      );
    }
    return planned;
  }
}
