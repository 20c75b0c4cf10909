import { cues } from "../../engine/tools/cues.ts";

/** A new fact needs none of these: its tool is in every request. */
export const cue = cues(`
  forget, forgot, erase, wipe, memory, memories, fact, facts, no longer, any more, anymore, about me,
  you know about, remember about, remembering, t remember, you saved, you stored, you remember, you have on,
  your notes, wrong, not true, isn t true, incorrect, outdated, out of date, correction, correct that, correct my,
  actually, update that, update my, update what, delete that, delete what, delete my, remove that, remove what,
  change my, changed, my new, moved to, i quit, i stopped, broke up, not a,

  olvida*, ya no, esquec*, oublie*, dimentica*, vergiss, nicht mehr, vergeet, zapomnij, unut, lupakan, забудь*,
  больше не, भूल, انس, 忘, 잊어*
`);
