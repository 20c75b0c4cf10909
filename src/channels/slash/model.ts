// Which model answers, and how hard it thinks.
import { invalid } from "../../base/errors.ts";
import { count } from "../../base/text.ts";
import type { App } from "../../features/app.ts";
import type { SlashCommand, SlashReply } from "../../features/slash.ts";
import { ModelError } from "../../model/errors.ts";
import { type Button, EFFORTS } from "../../store/entries.ts";
import type { Session } from "../../store/sessions.ts";

const RESET = "default";
const OFFERED = 12;

type Needs = Pick<App, "models" | "store" | "provider" | "config" | "agent">;

/** The models whose names hold every word, shortest first. */
function matching(ids: readonly string[], typed: string): string[] {
  const words = typed.toLowerCase().split(/\s+/);
  return ids.filter((id) => words.every((word) => id.toLowerCase().includes(word))).sort((a, b) => a.length - b.length);
}

function buttonsFor(ids: readonly string[], here: boolean): Button[] {
  return ids.map((id) => ({ label: id, command: `/model ${here ? "here " : ""}${id}` }));
}

export function modelCommand({ models, store, provider, config, agent }: Needs): SlashCommand {
  const show = (session: Session, here: boolean): SlashReply => {
    const known = new Set([
      config.AGENT_MODEL ?? agent.defaultModel,
      ...config.ATHENA_FALLBACK_MODELS,
      ...store.spend.recentModels(),
    ]);
    known.delete(here ? models.of(session) : models.current);
    const state = session.model
      ? `The model is ${session.model} in this chat, and ${models.current} elsewhere.`
      : `The model is ${models.current}.`;
    return {
      text: `${state} /model NAME changes it, and /model here NAME changes this chat alone. Part of a name will do.`,
      buttons: [...buttonsFor([...known], here), ...(session.model ? buttonsFor([RESET], true) : [])],
    };
  };

  const choose = (session: Session, here: boolean, model: string | undefined): SlashReply => {
    if (here) {
      store.db.transaction(() => store.sessions.setModel(session.id, model ?? null));
      return { text: `The model is now ${model ?? models.current} in this chat.` };
    }
    models.choose(model);
    const exception = session.model ? ` This chat keeps ${session.model} until /model here default.` : "";
    return { text: `The model is now ${models.current}, for every user.${exception}` };
  };

  /** A provider that cannot say is no reason to refuse. */
  const isUnknown = (model: string): Promise<boolean> =>
    provider.check(model).then(
      () => false,
      (error: unknown) => error instanceof ModelError && error.fault === "unknown_model",
    );

  return {
    name: "model",
    usage: "[here] [NAME|default]",
    summary: "Show or change the model, or this chat's",
    ownerOnly: true,
    async run({ session, args }) {
      const name = args.replace(/^here(\s+|$)/i, "");
      const here = name !== args;
      if (name === "") return show(session, here);
      if (name.toLowerCase() === RESET) return choose(session, here, undefined);
      const ids = (await provider.models().catch(() => [])).map(({ id }) => id);
      if (ids.includes(name) || ids.includes(`${name}:latest`)) return choose(session, here, name);
      const matches = matching(ids, name);
      if (matches.length > 0) {
        const rest = matches.length > OFFERED ? ` Here are ${OFFERED}; more of the name narrows them.` : "";
        return {
          text: `"${name}" matches ${count(matches.length, "model")}.${rest}`,
          buttons: buttonsFor(matches.slice(0, OFFERED), here),
        };
      }
      if (/\s/.test(name) || (await isUnknown(name)))
        throw invalid(`the provider has no model ${name}, so it stays ${models.of(session)}`);
      return choose(session, here, name);
    },
  };
}

export function thinkCommand({ store, config }: Needs): SlashCommand {
  const levels = [...EFFORTS, RESET];
  const usual = `the default, ${config.ATHENA_REASONING ?? "which the model decides"}`;
  return {
    name: "think",
    usage: `[${levels.join("|")}]`,
    summary: "Show or change how hard the model thinks in this chat",
    run({ session, args }) {
      if (args === "") {
        const others = levels.filter((level) => level !== (session.effort ?? RESET));
        const buttons = others.map((level) => ({ label: level, command: `/think ${level}` }));
        return { text: `Thinking in this chat is ${session.effort ?? `at ${usual}`}.`, buttons };
      }
      const asked = args.toLowerCase();
      if (!levels.includes(asked)) throw invalid(`give one of: ${levels.join(", ")}`);
      const effort = EFFORTS.find((level) => level === asked) ?? null;
      store.db.transaction(() => store.sessions.setEffort(session.id, effort));
      return { text: `Thinking in this chat is now ${effort ?? `at ${usual}`}.` };
    },
  };
}
