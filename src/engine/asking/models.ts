import type { Session } from "../../store/sessions.ts";
import type { Core } from "../core.ts";
import { type Aside, callAside } from "./model-call.ts";

const MODEL_SETTING = "model";

export class Models {
  constructor(private readonly core: Core) {}

  get current(): string {
    const { store, config, agent } = this.core;
    return store.settings.get(MODEL_SETTING) ?? config.AGENT_MODEL ?? agent.defaultModel;
  }

  of(session: Session): string {
    return session.model ?? this.current;
  }

  /** `undefined` goes back to the configured model. */
  choose(model: string | undefined): void {
    const { db, settings } = this.core.store;
    db.transaction(() => settings.set(MODEL_SETTING, model));
  }

  /** One model call outside any turn, checked against the budget and charged to it. */
  callAside(aside: Aside): Promise<string> {
    return callAside(this.core, aside);
  }
}
