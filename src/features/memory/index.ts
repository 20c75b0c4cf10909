import type { Marker } from "../../store/entries.ts";
import type { App } from "../app.ts";
import type { Feature } from "../feature.ts";
import { cue } from "./cue.ts";
import { Facts } from "./facts/facts.ts";
import { factControls, factTools } from "./facts/interface.ts";
import { profileMarkers } from "./facts/profile.ts";
import { recallTool, searchCommand, searchRoute } from "./search/interface.ts";
import { Upkeep } from "./upkeep.ts";

export function memoryFeature({ store, clock, log }: Pick<App, "store" | "clock" | "log">): Feature {
  const facts = new Facts(store.db, clock);
  const upkeep = new Upkeep(store, log);
  const controls = factControls(store, facts, upkeep);
  /** Sessions whose run may have forgotten a fact. Such a run is cleaned as soon as it has ended. */
  const toClean = new Set<string>();
  return {
    name: "memory",
    summary: "change or forget saved facts",
    cue,
    tools: [recallTool(store, upkeep), ...factTools(store, facts)],
    commands: [searchCommand(store, upkeep), controls.command],
    routes: [searchRoute(store, upkeep), ...controls.routes],
    beforeModelCall(next) {
      const standing = facts.standing(next.user, next.session);
      if (!standing.isErasing) return profileMarkers(facts, store.users, next, standing);
      toClean.add(next.session.id);
      const profile = (): Marker[] => profileMarkers(facts, store.users, next, facts.standing(next.user, next.session));
      return upkeep.redact(next.user).then(profile);
    },
    onRunEnd(tx, _run, session) {
      if (toClean.delete(session.id)) tx.afterCommit(() => upkeep.erase());
      upkeep.schedule();
    },
    onSessionDeleted: () => upkeep.erase(),
    background: async () => upkeep.schedule(),
    export: (user) => ({ facts: facts.list(user) }),
    close: () => upkeep.close(),
  };
}
