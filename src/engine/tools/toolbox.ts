// Which features a session has, and which of their tools a request carries.
import * as v from "valibot";
import { SECOND, unlessAborted } from "../../base/clock.ts";
import { invalid, messageOf } from "../../base/errors.ts";
import type { Session } from "../../store/sessions.ts";
import type { User } from "../../store/users.ts";
import { keyOf, type Outline } from "../context/outline.ts";
import { defineTool, type Tool, ToolResult } from "./tool.ts";
import type { Toolset } from "./toolset.ts";

/** OpenAI refuses a request with more. */
export const MAX_TOOLS = 128;
/** How long a call to an unknown name waits for features whose tools are still on their way. */
const ARRIVAL_MS = 15 * SECOND;

/** The result of `load_tools`. The gate opens the features in the same commit. */
export class Opening extends ToolResult {
  constructor(
    text: string,
    readonly features: readonly string[],
  ) {
    super(text);
  }
}

function usable(tool: Tool, session: Session): boolean {
  return tool.offer !== "never" && !(tool.chatOnly && session.parentId !== null);
}

export function closedTools(feature: Toolset, session: Session): Tool[] {
  return feature.tools.filter((tool) => tool.offer !== "always" && usable(tool, session));
}

export interface Found {
  tool: Tool;
  feature?: Toolset;
}

export class Toolbox {
  #features: readonly Toolset[] = [];

  readonly #loader = defineTool({
    name: "load_tools",
    description:
      "Get the tools of a feature in the system prompt's list, if you lack one that you need. It is not a search.",
    schema: v.strictObject({ features: v.pipe(v.array(v.string()), v.minLength(1)) }),
    effect: "read",
    offer: "always",
    timeoutMs: 120_000,
    maxResultBytes: 64 * 1024,
    run: ({ features: names }, { user, session }) => this.#open(names, user, session),
  });

  async #open(names: readonly string[], user: User, session: Session): Promise<Opening> {
    const closed = this.#openable(user, session);
    const asked = names.map((name): { feature: Toolset; tool?: Tool } => {
      const named = closed.find((feature) => feature.name === name);
      if (named) return { feature: named };
      const [holder] = closed.flatMap((feature) =>
        feature.tools.filter((tool) => tool.name === name).map((tool) => ({ feature, tool })),
      );
      if (holder) return holder;
      throw invalid(`there is no feature "${name}"; there are: ${closed.map((known) => known.name).join(", ")}`);
    });
    const wanted = [...new Set(asked.map(({ feature }) => feature))];
    const faults = await Promise.all(wanted.map(async (feature) => feature.ready?.().then(() => undefined, messageOf)));
    const opened = wanted.filter((_, index) => faults[index] === undefined);
    const lines = wanted.map((feature, index) => {
      if (faults[index] !== undefined) return `${feature.name} did not open: ${faults[index]}`;
      const tools = closedTools(feature, session).map(({ name }) => name);
      return `Opened ${feature.name}: ${tools.join(", ") || "no tools"}. ${feature.guide ?? ""}`.trim();
    });
    if (opened.length === 0) throw invalid(lines.join("\n"));
    const room = MAX_TOOLS - this.#always(this.featuresOf(user), session).length;
    if (opened.flatMap((feature) => closedTools(feature, session)).length > room)
      lines.push(`Only ${room} of these fit at a time. To get one that you do not see, give its name to load_tools.`);
    const tools = asked.flatMap(({ tool }) => (tool ? keyOf(tool) : []));
    return new Opening(lines.join("\n"), [...opened.map(({ name }) => name), ...tools]);
  }

  install(features: readonly Toolset[]): void {
    this.#features = features;
  }

  /** The names that a feature's `parts` must leave alone. */
  get builtInNames(): { features: string[]; tools: string[] } {
    const tools = [this.#loader, ...this.#features.flatMap((feature) => feature.tools)];
    return { features: this.#features.map(({ name }) => name), tools: tools.map(({ name }) => name) };
  }

  featuresOf(user: User): Toolset[] {
    const features: Toolset[] = [];
    for (const feature of this.#features) {
      if (feature.allows && !feature.allows(user)) continue;
      features.push(feature);
      if (feature.parts) features.push(...feature.parts(user));
    }
    return features;
  }

  #openable(user: User, session: Session): Toolset[] {
    return this.featuresOf(user).filter(
      (feature) => feature.ready !== undefined || closedTools(feature, session).length > 0,
    );
  }

  /** The prompt is the same whichever features are open, so the cached prefix survives. */
  systemPrompt(preamble: string, user: User, session: Session): string {
    const list = this.#openable(user, session).map(({ name, summary }) => `- ${name}: ${summary}`);
    const sections = [
      preamble,
      list.length > 0 ? `Features that load_tools opens:\n${list.join("\n")}` : "",
      ...this.featuresOf(user).map((feature) => feature.prompt?.(user, session) ?? ""),
    ];
    return sections.filter(Boolean).join("\n\n").toWellFormed();
  }

  #always(features: readonly Toolset[], session: Session): Tool[] {
    const always = [this.#loader];
    for (const { tools } of features)
      for (const tool of tools) if (tool.offer === "always" && usable(tool, session)) always.push(tool);
    return always;
  }

  /** Past the limit, what was opened longest ago gives way. Its tools can still be called by name. */
  offered(user: User, session: Session, { opened, setAside }: Pick<Outline, "opened" | "setAside">): Tool[] {
    const features = this.featuresOf(user);
    const isKept = ({ name }: Tool): boolean => !setAside.has(name);
    const always = this.#always(features, session);
    const toolsOf = (key: string): Tool[] => {
      const whole = features.find(({ name }) => name === key);
      if (whole) return closedTools(whole, session);
      return features.flatMap((feature) => closedTools(feature, session)).filter((tool) => keyOf(tool) === key);
    };
    const inOrder = (keys: string[]): Tool[] => [...new Set(always.concat(...keys.map(toolsOf)))].filter(isKept);
    const all = inOrder([...opened]);
    return all.length <= MAX_TOOLS ? all : inOrder([...opened].reverse()).slice(0, MAX_TOOLS);
  }

  /** Finds a tool whether or not its feature is open. The host's own calls also reach the tools that are never offered. */
  async find(name: string, user: User, session: Session, byHost: boolean): Promise<Found | undefined> {
    if (session.kind === "plain") return undefined;
    if (name === this.#loader.name) return { tool: this.#loader };
    const features = this.featuresOf(user);
    const lookUp = (): Found | undefined => {
      for (const feature of features) {
        const tool = feature.tools.find(
          (candidate) => candidate.name === name && (byHost || usable(candidate, session)),
        );
        if (tool) return { tool, feature };
      }
      return undefined;
    };
    const known = lookUp();
    if (known) return known;
    // Small models call a feature by its name, and mean to open it.
    if (this.#openable(user, session).some((feature) => feature.name === name))
      return { tool: { ...this.#loader, bind: () => this.#loader.bind({ features: [name] }) } };
    const arrivals = features.map(async (feature) => {
      await feature.ready?.();
      return lookUp() ?? Promise.reject();
    });
    return unlessAborted(Promise.any(arrivals), AbortSignal.timeout(ARRIVAL_MS)).catch(() => undefined);
  }
}
