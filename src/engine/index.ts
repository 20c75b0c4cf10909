// A turn's story runs through these rooms: intake, run, context, asking, tools and delivery.
// The synchronous methods that the engine offers are transactions of their own, or part of the caller's.
import { Models } from "./asking/models.ts";
import { Budget } from "./budget.ts";
import { Contexts } from "./context/contexts.ts";
import type { Core } from "./core.ts";
import { Deletion } from "./deletion.ts";
import { Delivery } from "./delivery/delivery.ts";
import { Events } from "./delivery/events.ts";
import type { Hooks } from "./hooks.ts";
import { Cards } from "./intake/cards.ts";
import { Tasks } from "./intake/tasks.ts";
import { Turns } from "./intake/turns.ts";
import { closeUnfinished } from "./restored.ts";
import { Runner } from "./run/runner.ts";
import { placesForCalls } from "./shares.ts";
import { Toolbox } from "./tools/toolbox.ts";
import type { Toolset } from "./tools/toolset.ts";

export type Foundations = Pick<Core, "agent" | "config" | "clock" | "store" | "provider" | "peers" | "log" | "tracer">;

export interface Engine extends Pick<Core, "budget" | "contexts" | "events" | "toolbox"> {
  turns: Turns;
  cards: Cards;
  tasks: Tasks;
  delivery: Delivery;
  models: Models;
  deletion: Deletion;
  runner: Pick<Runner, "open" | "idle" | "drain" | "abandon">;
  /** For a database that has just come from a backup. Returns how many turns it closed. */
  closeUnfinished(): number;
  /** Features are built on the engine, so they arrive after it. */
  install(features: ReadonlyArray<Toolset & Hooks>): void;
}

export function createEngine(foundations: Foundations, homeAddress: Core["homeAddress"]): Engine {
  const { agent, store, config, peers, log } = foundations;
  const toolbox = new Toolbox();
  const shared = {
    budget: new Budget(store, config),
    contexts: new Contexts(store.transcript, toolbox, agent.preamble),
    events: new Events(store.db, peers, log),
    toolbox,
  };
  const core: Core = { ...foundations, ...shared, places: placesForCalls(), hooks: [], homeAddress };
  const runner = new Runner(core);
  const cards = new Cards(core, runner);
  return {
    ...shared,
    turns: new Turns(core, runner, cards),
    cards,
    tasks: new Tasks(core, runner),
    delivery: new Delivery(core),
    models: new Models(core),
    deletion: new Deletion(core),
    runner,
    closeUnfinished: () => store.db.transaction((tx) => closeUnfinished(tx, core)),
    install(features) {
      toolbox.install(features);
      core.hooks = features;
    },
  };
}
