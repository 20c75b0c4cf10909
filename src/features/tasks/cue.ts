import { cues } from "../../engine/tools/cues.ts";

export const cue = cues(`
  background, task, tasks, job, jobs, agent, agents, subagent*, delegate, in parallel, meanwhile, in the meantime,
  while i, research*, deep dive, dig into, look into, investigate, thorough*, in depth, get back to me, report back,
  come back, take your time, no rush, running, still going, working on, finished yet, done yet, abort,
  when you re done, when you are done, when it s done, when it s ready,

  segundo plano, tarea*, tarefa*, investiga, arriere plan, tache*, hintergrund, aufgabe*, recherchier*, фон, фоне,
  фонов*, задач*, 后台, 任务, バックグラウンド, タスク, 백그라운드*
`);
