// Which features a session has, and which of their tools a request carries.
import * as v from "valibot";
import { invalid } from "../base/errors.ts";
import type { Session } from "../store/sessions.ts";
import type { User } from "../store/users.ts";
import type { Feature } from "./feature.ts";
import type { Steering } from "./steering.ts";
import { defineTool, type Tool, ToolResult } from "./tool.ts";

/** OpenAI refuses a request with more. */
export const MAX_TOOLS = 128;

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

function closedTools(feature: Feature, session: Session): Tool[] {
  return feature.tools.filter((tool) => tool.offer !== "always" && usable(tool, session));
}

export class Toolbox {
  #features: readonly Feature[] = [];

  readonly #loader = defineTool({
    name: "load_tools",
    description: "Open features from the list in the system prompt, to use their tools.",
    schema: v.strictObject({ features: v.pipe(v.array(v.string()), v.minLength(1)) }),
    effect: "read",
    offer: "always",
    timeoutMs: 120_000,
    run: async ({ features: names }, { user, session }) => {
      const closed = this.#openable(user, session);
      const wanted = [...new Set(names)].map((name) => {
        const feature = closed.find(
          (candidate) => candidate.name === name || candidate.tools.some((tool) => tool.name === name),
        );
        if (!feature)
          throw invalid(`there is no feature "${name}"; there are: ${closed.map((known) => known.name).join(", ")}`);
        return feature;
      });
      await Promise.all(wanted.map(async (feature) => feature.ready?.()));
      const lines = wanted.map((feature) => {
        const tools = closedTools(feature, session).map(({ name }) => name);
        return `Opened ${feature.name}: ${tools.join(", ")}. ${feature.guide ?? ""}`.trim();
      });
      return new Opening(
        lines.join("\n"),
        wanted.map(({ name }) => name),
      );
    },
  });

  /** Features are built on the engine, so they arrive after it. */
  install(features: readonly Feature[]): void {
    this.#features = features;
  }

  get installed(): readonly Feature[] {
    return this.#features;
  }

  #featuresOf(user: User): Feature[] {
    return this.#features
      .filter((feature) => feature.allows?.(user) ?? true)
      .flatMap((feature) => [feature, ...(feature.parts?.(user) ?? [])]);
  }

  #openable(user: User, session: Session): Feature[] {
    return this.#featuresOf(user).filter(
      (feature) => feature.ready !== undefined || closedTools(feature, session).length > 0,
    );
  }

  /** Opening a feature does not change it, so the cached prefix survives. */
  systemPrompt(preamble: string, user: User, session: Session): string {
    const list = this.#openable(user, session).map(({ name, summary }) => `- ${name}: ${summary}`);
    const sections = [
      preamble,
      list.length > 0 ? `Features that load_tools opens:\n${list.join("\n")}` : "",
      ...this.#featuresOf(user).map((feature) => feature.prompt?.(user, session) ?? ""),
    ];
    return sections.filter(Boolean).join("\n\n").toWellFormed();
  }

  /** Past the limit, the features opened longest ago give way. Their tools can still be called by name. */
  offered(user: User, session: Session, { opened, setAside }: Steering): Tool[] {
    const features = this.#featuresOf(user);
    const always = [
      this.#loader,
      ...features.flatMap(({ tools }) => tools.filter((tool) => tool.offer === "always" && usable(tool, session))),
    ];
    const open = [...opened]
      .flatMap((name) => features.filter((feature) => feature.name === name))
      .flatMap((feature) => closedTools(feature, session));
    const kept = (tools: Tool[]): Tool[] => tools.filter(({ name }) => !setAside.has(name));
    return [...kept(always), ...kept(open).slice(always.length - MAX_TOOLS)];
  }

  /** Finds a tool whether or not its feature is open. The host's own calls also reach the tools that are never offered. */
  async find(
    name: string,
    user: User,
    session: Session,
    byHost: boolean,
  ): Promise<{ tool: Tool; feature?: Feature } | undefined> {
    if (name === this.#loader.name) return { tool: this.#loader };
    const lookUp = (): { tool: Tool; feature: Feature } | undefined => {
      for (const feature of this.#featuresOf(user)) {
        const tool = feature.tools.find(
          (candidate) => candidate.name === name && (byHost || usable(candidate, session)),
        );
        if (tool) return { tool, feature };
      }
      return undefined;
    };
    const known = lookUp();
    if (known) return known;
    await Promise.allSettled(this.#featuresOf(user).map(async (feature) => feature.ready?.()));
    return lookUp();
  }
}
