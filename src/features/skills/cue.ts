import { cues } from "../../engine/tools/cues.ts";

export const cue = cues(`
  skill*, playbook*, routine, procedure, these steps, those steps, this way, like this every, every time,
  whenever i, next time i, from now on, teach you, github com, habilidad*, competence*, навык*, 技能, スキル, 스킬*
`);
