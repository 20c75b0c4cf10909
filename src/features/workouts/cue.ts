import { cues } from "../../engine/tools/cues.ts";

export const cue = cues(`
  workout*, work out, worked out, working out, gym, exercise*, training, trained, i train, to train, lift, lifts,
  lifted, lifting, cardio, rep, reps, sets, set of #, last set, next set, another set, top set, # x #, # x, # kg,
  # kgs, # kilos, # lb, # lbs, warm up, warmup, # rm, one rep, my max, pr, prs, pb, personal best, personal record,
  heaviest, stronger, strength, my progress, last session, rotation, split, push day, pull day, leg day, legs,
  arm day, chest, shoulders, upper body, lower body, upper lower, full body, ppl,

  bench*, squat*, deadlift*, rdl*, ohp, overhead press, shoulder press, leg press, military press, pressed, incline,
  curl, curls, lunges, dips, pull up*, pullup*, chin up*, chinup*, push up*, pushup*, press ups, pulldown*,
  pushdown*, raises, shrugs, flyes, thrusts, extensions, plank, bicep*, tricep*, barbell, dumbbell*, kettlebell*,
  cable row*, rowed, rowing, rower, erg, # k, # m row, vo #,

  entren*, gimnasio, sentadilla*, repeticion*, peso muerto, banca, trein*, academia, agachamento*, supino,
  repetico*, entrain*, muscu*, seance, developpe couche, allenament*, palestra, panca, ripetizion*, trainier*,
  kniebeuge*, bankdruck*, kreuzheben, wiederholung*, trening*, antrenman*, трениров*, присед*, жим*, подход*,
  станов*, कसरत, जिम, تمرين*, 健身, 锻炼, 训练, 深蹲, 卧推, 硬拉, 筋トレ, トレーニング, スクワット, ベンチプレス, 운동*, 스쿼트*
`);
