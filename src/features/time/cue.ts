import { cues } from "../../engine/tools/cues.ts";

export const cue = cues(`
  time zone*, timezone*, zone, utc, gmt, cet, cest, bst, ist, est, edt, cst, pst, pdt, jst, aest, local time,
  pacific time, eastern time, central time, mountain time, switch to, switch me, my time, your time, wrong time,
  time is wrong, times are, hour off, hours off, hours ahead, hours behind, hour ahead, hour behind,
  daylight saving*, clock, clocks, moved to, moved back, moving to, relocat*, landed, touched down, arrived, flew,
  flying to, i m in, i am in, im in, we re in, we are in, now in, currently in, back in, back home, i live in,
  living in, based in, staying in, greetings from, travelling, traveling,

  zona horaria, estoy en, mude, mudado, fuso, estou em, estou no, fuseau, je suis a, demenage*, zeitzone, bin in,
  jetzt in, umgezogen, tijdzone, strefa, strefe, часовой, переехал*, टाइम ज़ोन, المنطقة الزمنية, 时区, タイムゾーン, 시간대*
`);
