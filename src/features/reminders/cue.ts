import { cues } from "../../engine/tools/cues.ts";

/** A new reminder needs none of these: its tool is in every request. */
export const cue = cues(`
  reminder*, reminding, alarm*, alert*, nudge*, ping, pings, timer*, notification*, snooze, schedul*, reschedul*,
  postpone, delay, recurring, briefing, digest, cancel*, call off, pause, unpause, resume, on hold, skip, mute,
  coming up, upcoming, lined up, planned, pending, agenda, set up for, set for, t remind, not remind, stop the,
  stop my, stop sending, stop telling, stop messaging, stop nagging, no more, t need the, drop it, drop the, scrap,
  get rid of, turn off the daily, the daily, the weekly, the morning one, move the, move my, push the, push my,
  push back, push it, bring forward, change the time, change it to, make it #, make that #, am instead, pm instead,
  # instead, earlier, hour later, minutes later,

  recordatorio*, recordarme, aviso*, lembrete*, rappel, rappels, annule*, promemoria, erinnerung*, wecker,
  herinnering*, przypomnieni*, hatırlatıcı*, pengingat, напоминани*, रिमाइंडर, تذكير*, التذكير*, 提醒, リマインダー, 알림*
`);
