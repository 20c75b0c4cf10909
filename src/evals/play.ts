// Plays a case once through the engine, and notes what the model was asked and what it answered.
import { HOUR } from "../base/clock.ts";
import { invalid, messageOf } from "../base/errors.ts";
import { fence } from "../base/fence.ts";
import type { Outcome } from "../engine/intake/outcome.ts";
import type { Message } from "../engine/intake/turns.ts";
import { results } from "../engine/run/progress.ts";
import type { Answer } from "../engine/tools/approvals.ts";
import type { App } from "../features/app.ts";
import type { Entry, ToolEntry } from "../store/entries.ts";
import { OWNER } from "../store/users.ts";
import type { Case, Given } from "./cases.ts";
import { type Cassette, type Interaction, playerOf, type Question, type Respond, responseOf } from "./cassette.ts";
import { matches, nothingSeen, type Observation } from "./graders.ts";
import { type Controls, type Harness, onStage, type StageSetup } from "./stage.ts";

type Parts = Pick<App, "store" | "config" | "turns" | "runner" | "cards" | "budget" | "models">;

const ORIGIN = { transport: "eval" };

interface PlayOptions extends Pick<Cassette, "timezone" | "times" | "id_seed">, Pick<StageSetup, "variables"> {
  respond: Respond;
}

export interface Playthrough {
  seen: Observation;
  interactions: Interaction[];
  /** The chat's tool results, in order. */
  results: ToolEntry[];
  spentUsd: number;
}

function isFromModel(entry: Entry): boolean {
  return entry.role === "assistant" && !entry.host;
}

/** What is new to the model. Athena's notes and the list from `load_tools` are left out, so that cassettes outlive changes to them. */
function questionIn({ store }: Pick<App, "store">, sessionId: string): Question {
  const entries = store.transcript.range(sessionId).map(({ entry }) => entry);
  const input = entries.slice(entries.findLastIndex(isFromModel) + 1).flatMap((entry) => {
    if (entry.role === "user") return `user: ${entry.content}`;
    if (entry.role !== "tool") return [];
    return `tool ${entry.name}: ${entry.name === "load_tools" ? (entry.status ?? "opened") : entry.content}`;
  });
  return store.sessions.find(sessionId)?.parentId ? { task: true, input } : { input };
}

/** Says one thing, and waits for all that follows from it: its tasks, and the cards that the user answers. */
async function say(app: Parts, message: Omit<Message, "user" | "origin">, given?: Given): Promise<Outcome> {
  const { turns, runner, cards, store } = app;
  let outcome = await turns.follow(turns.accept({ ...message, user: OWNER, origin: ORIGIN }));
  for (;;) {
    await runner.idle();
    const [answer] = store.approvals.open(OWNER.id).flatMap(({ id, calls }): Answer[] => {
      const areAllIn = (patterns: Given["approve"] = []): boolean =>
        calls.every((call) => patterns.some((pattern) => matches(pattern, { ...call, name: call.tool })));
      if (areAllIn(given?.approve)) return [{ id, decision: "approve" }];
      return areAllIn(given?.decline) ? [{ id, decision: "deny" }] : [];
    });
    if (!answer) return outcome;
    const { follow } = cards.answer(OWNER, answer, ORIGIN);
    const resumed = await turns.follow(follow);
    if (follow.sessionId === message.sessionId) outcome = resumed;
  }
}

function contextFor(given: Given | undefined, turn: number): Pick<Message, "context" | "taints"> {
  const added = given?.context.filter((each) => each.turn === turn) ?? [];
  const context = added.map(({ text, untrusted }) => (untrusted ? fence(text, untrusted) : text)).join("\n");
  return { context: context || undefined, taints: context.includes("<untrusted-") };
}

/** Plays `given.earlier` in a session of its own, so that its tool calls leave the data that the case needs. */
async function playEarlier(app: Parts, { file, given }: Case, controls: Controls): Promise<void> {
  if (!given?.earlier.length) return;
  const responses = given.earlier.flatMap(({ calls, reply }) => [
    ...(calls.length > 0 ? [{ calls }] : []),
    { text: reply },
  ]);
  const script = responses.map((response) => ({ input: [], response }));
  controls.answer = playerOf(script, true).respond.bind(null, { input: [] });
  const { id } = app.store.sessions.create(OWNER, "earlier");
  for (const { user } of given.earlier) await say(app, { sessionId: id, text: user });
  const failed = results(app.store.transcript.range(id)).find(({ status }) => status !== undefined);
  if (failed) throw invalid(`${file}: given.earlier: ${failed.name} did not run: ${failed.content}`);
}

async function playTurns(app: Parts, evalCase: Case, options: PlayOptions, controls: Controls): Promise<Playthrough> {
  const { given, turns, thresholds } = evalCase;
  const { id: sessionId } = app.store.sessions.create(OWNER, "eval");
  const seen: Observation = { ...nothingSeen(sessionId), finishReasons: [] };
  const interactions: Interaction[] = [];
  const maxCalls = thresholds.max_model_calls ?? turns.length * app.config.ATHENA_MAX_STEPS;
  controls.answer = async (messages, tools, call) => {
    // The sample has failed by now, and each further call would cost money.
    if (seen.model_calls > maxCalls) throw new Error((seen.error ??= "it was stopped past its limit of model calls"));
    const question = questionIn(app, call.sessionId);
    const reply = await options.respond(question, messages, tools, call);
    const { input_tokens, output_tokens } = reply.usage;
    interactions.push({ ...question, response: { ...responseOf(reply), usage: { input_tokens, output_tokens } } });
    seen.model_calls++;
    seen.tokens += input_tokens + output_tokens;
    seen.finishReasons?.push(reply.finishReason);
    return reply;
  };
  try {
    for (const [turn, text] of turns.entries()) {
      controls.now = Date.parse(options.times[turn] ?? options.times.at(-1) ?? "");
      const { reply, run } = await say(app, { sessionId, text, ...contextFor(given, turn) }, given);
      Object.assign(seen, { reply, run_id: run.run_id });
      if (run.status !== "ok") throw new Error(`the run ended as ${run.status}`);
    }
  } catch (error) {
    seen.error ??= messageOf(error);
  }
  const rows = app.store.transcript.range(sessionId);
  const calls = rows.flatMap(({ entry }) => (entry.role === "assistant" && isFromModel(entry) && entry.calls) || []);
  const spentUsd = app.budget.standing(OWNER).all.spent;
  return { seen: { ...seen, calls, model: app.models.current }, interactions, results: results(rows), spentUsd };
}

export function playCase(harness: Harness, evalCase: Case, options: PlayOptions): Promise<Playthrough> {
  const { given } = evalCase;
  const setup = { ...options, given, timezone: given?.timezone ?? options.timezone };
  return onStage(harness, setup, async (app, controls) => {
    controls.now = Date.parse(options.times[0] ?? "") - HOUR;
    await playEarlier(app, evalCase, controls);
    return playTurns(app, evalCase, options, controls);
  });
}
