// Opens features before the model has to ask: those that a message is about, and those that its user keeps using.
import { fence } from "../../base/fence.ts";
import { estimateTokens } from "../../base/text.ts";
import type { Marker } from "../../store/entries.ts";
import { keyOf, note } from "../context/outline.ts";
import type { Core } from "../core.ts";
import type { Hooks, NextCall } from "../hooks.ts";
import { type Gist, newGists } from "./cues.ts";
import type { Tool } from "./tool.ts";
import { closedTools } from "./toolbox.ts";
import type { Toolset } from "./toolset.ts";

/** Tokens of tools: what a guess may open of one feature, and what habit may open of all together. */
const ROOM = { guess: 2000, habit: 2000 };

/** Of a feature that does not fit. */
const MAX_GUESSED = 12;

interface Choice {
  feature: Toolset;
  tools: readonly Tool[];
}

const sizes = new WeakMap<Tool, number>();

function sizeOf(tools: readonly Tool[]): number {
  const measure = (tool: Tool): number => estimateTokens(JSON.stringify(tool.spec()));
  return tools.reduce((total, tool) => total + sizes.getOrInsertComputed(tool, measure), 0);
}

function firstThatFit(tools: readonly Tool[]): Tool[] {
  let left = ROOM.guess;
  const fitting = tools.filter((tool) => (left -= sizeOf([tool])) >= 0);
  return left >= 0 ? fitting : fitting.slice(0, MAX_GUESSED);
}

function byCue(features: readonly Toolset[], gists: readonly Gist[], { user, session }: NextCall): Choice[] {
  return features.flatMap((feature) =>
    gists.flatMap((gist) => {
      const cued = feature.cue?.(gist, user);
      if (!cued || (cued !== true && cued.length === 0)) return [];
      return { feature, tools: cued === true ? closedTools(feature, session) : firstThatFit(cued) };
    }),
  );
}

/** The latest first. Of a feature that does not fit whole, only the tools that were used. */
function byHabit(features: readonly Toolset[], used: readonly string[], { session }: NextCall): Choice[] {
  const choices: Choice[] = [];
  let room = ROOM.habit;
  for (const name of used) {
    const feature = features.find(({ tools }) => tools.some((tool) => tool.name === name));
    if (!feature || choices.some(({ tools }) => tools.some((tool) => tool.name === name))) continue;
    const all = closedTools(feature, session);
    const tools = [all, all.filter((tool) => tool.name === name)].find((some) => sizeOf(some) <= room) ?? [];
    room -= sizeOf(tools);
    choices.push({ feature, tools });
  }
  return choices;
}

function markersFor(choices: readonly Choice[], { session, context: { outline } }: NextCall): Marker[] {
  return [...Map.groupBy(choices, ({ feature }) => feature)].flatMap(([feature, ofFeature]) => {
    const all = closedTools(feature, session);
    const closed = all.filter((tool) => !outline.opened.has(keyOf(tool)));
    const wanted = closed.filter((tool) => ofFeature.some(({ tools }) => tools.some(({ name }) => name === tool.name)));
    if (wanted.length === 0) return [];
    const keys = wanted.length === all.length ? [feature.name] : wanted.map(keyOf);
    const markers = keys.map((key): Marker => ({ role: "marker", type: "opened", feature: key }));
    if (!feature.guide || closed.length < all.length) return markers;
    const content = `The tools of ${feature.name} are open.\n${fence(feature.guide, feature.name)}`;
    return [...markers, note(`guide to ${feature.name}`, content)];
  });
}

/** List it first, so that the other features see what it has opened. */
export function foresightFeature({ toolbox, store }: Pick<Core, "toolbox" | "store">): Toolset & Hooks {
  return {
    name: "foresight",
    summary: "open the features that a message will need",
    tools: [],
    beforeModelCall(next) {
      const { user, rows, context } = next;
      const gists = newGists(rows);
      if (gists.length === 0) return [];
      const features = toolbox.featuresOf(user).filter(({ name }) => !context.outline.opened.has(name));
      // What the message is about comes last, where it is the last to give way.
      return markersFor([...byHabit(features, store.habits.of(user), next), ...byCue(features, gists, next)], next);
    },
    onUserDeleted: async (user) => store.db.commit(() => store.habits.forget(user)),
  };
}
