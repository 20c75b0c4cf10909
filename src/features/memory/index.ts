import type { Feature } from "../../engine/feature.ts";
import type { Services } from "../../engine/services.ts";
import type { Marker } from "../../store/entries.ts";
import { hasCopiesToErase } from "./facts/erasure.ts";
import { Facts } from "./facts/facts.ts";
import { factControls, factTools } from "./facts/interface.ts";
import { profileMarkers } from "./facts/profile.ts";
import { recallTool, searchCommand, searchRoute } from "./search/interface.ts";
import { Upkeep } from "./upkeep.ts";

export function memoryFeature({ store, clock, log }: Pick<Services, "store" | "clock" | "log">): Feature {
  const facts = new Facts(store.db, clock);
  const upkeep = new Upkeep(store, log);
  const controls = factControls(store, facts, upkeep);
  return {
    name: "memory",
    summary: "change or forget saved facts",
    tools: [recallTool(store, upkeep), ...factTools(facts)],
    commands: [searchCommand(store, upkeep), controls.command],
    routes: [searchRoute(store, upkeep), ...controls.routes],
    beforeModelCall(next) {
      const profile = (): Marker[] => profileMarkers(facts, store.users, next);
      return upkeep.redact()?.then(profile) ?? profile();
    },
    onRunEnd() {
      if (hasCopiesToErase(store.db)) setImmediate(() => upkeep.erase());
      upkeep.schedule();
    },
    onSessionDeleted: () => upkeep.erase(),
    background: async () => upkeep.schedule(),
    export: (user) => ({ facts: facts.list(user) }),
    close: () => upkeep.close(),
  };
}
