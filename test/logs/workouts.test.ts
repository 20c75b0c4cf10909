import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { formatDuration, parseDuration } from "../../src/features/workouts/rowing.ts";
import { progression } from "../../src/features/workouts/strength.ts";
import { manualClock, startApp } from "../support/app.ts";

const set = (weight_kg, reps, more = {}) => ({ weight_kg, reps, ...more });
const bench = (...sets) => ({ exercises: [{ name: "Bench Press", sets }] });
const workout = (date, day_type, rest = bench(set(80, 8))) => ({ session_date: `2027-03-${date}`, day_type, ...rest });

/** Today is 10 March 2027. */
async function start() {
  const app = await startApp({ clock: manualClock() });
  const ask = async (tool, args) => (await app.use(tool, args)).json;
  return { ...app, ask, train: async (...given) => (await ask("workout_log", { workout: workout(...given) })).session };
}

test("a session comes back whole, and shares the meal log's retries, versions and paging", async () => {
  const app = await start();
  const logged = {
    request_key: "k",
    workout: workout("09", "Push", { ...bench(set(82.456, 8)), rowing: { time: "7:05.3" } }),
  };
  const at = Date.parse("2027-03-10T09:00Z");
  expect((await app.ask("workout_log", logged)).session).toEqual({
    ...{
      id: 1,
      session_date: "2027-03-09",
      day_type: "push",
      notes: null,
      version: 1,
      created_at: at,
      updated_at: at,
      deleted_at: null,
    },
    exercises: [
      {
        name: "Bench Press",
        sets: [{ set: 1, reps: 8, weight_kg: 82.46, target_reps: null, is_warmup: false, notes: null }],
      },
    ],
    rowing: { distance_m: 2000, time: "7:05.3", time_ms: 425_300, split_500m: "1:46.3" },
  });
  const update = { id: 1, expected_version: 1, workout: workout("08", "push") };
  expect((await app.guest().use("workout_update", update)).status).toBe("failed");
  expect(await app.ask("workout_update", update)).toMatchObject({ version: 2, rowing: null });
  expect((await app.use("workout_update", update)).content).toContain("version conflicts");
  expect(await app.ask("workout_log", logged)).toMatchObject({ already_existed: true, session: { version: 2 } });
  expect((await app.use("workout_log", { ...logged, workout: update.workout })).content).toContain(
    "a different original workout",
  );
  await app.train("01", "pull");
  const range = { start_date: "2027-03-01", end_date: "2027-03-08", limit: 1 };
  expect(await app.ask("workout_history", range)).toMatchObject({ sessions: [{ id: 2 }], next_before_id: 2 });
  await app.ask("workout_remove", { id: 1, expected_version: 2 });
  expect(await app.ask("workout_history", range)).toMatchObject({ next_before_id: null });
  expect((await app.ask("exercise_progress", { exercise: "bench press" })).sessions).toMatchObject([{ session_id: 2 }]);
});

test("the rotation moves on from the newest lifting day before today", async () => {
  const app = await start();
  expect(await app.ask("workout_next")).toMatchObject({
    today: "2027-03-10",
    next_day_type: "push",
    last_lifting: null,
    previous: null,
  });
  for (const [date, type] of [
    ["02", "push"],
    ["08", "pull"],
    ["08", "legs"],
    ["01", "pull"],
    ["09", "other"],
    ["10", "push"],
    ["11", "pull"],
  ])
    await app.train(date, type);
  expect(await app.ask("workout_next")).toMatchObject({
    next_day_type: "push",
    last_lifting: { session_date: "2027-03-08", day_type: "legs" },
    logged_today: [{ id: 6, day_type: "push", version: 1 }],
    previous: { id: 1, exercises: [{ progression: { suggested: { weight_kg: 80, reps: 9 } } }] },
  });
  expect(await app.ask("workout_last", { day_type: "pull" })).toMatchObject({
    before_date: "2027-03-10",
    session: { id: 2 },
  });
  expect((await app.ask("workout_last", { day_type: "pull", before_date: "2027-03-08" })).session.id).toBe(4);
});

test("VO2 is due when today and the six days before have no session of that type", async () => {
  const app = await start();
  const piece = { rowing: { time: "7:30" } };
  for (const [date, type] of [
    ["03", "vo2"],
    ["09", "push"],
    ["11", "vo2"],
  ])
    await app.train(date, type, piece);
  expect((await app.ask("workout_next")).vo2).toEqual({ due: true, last_date: "2027-03-03" });
  await app.train("04", "vo2", piece);
  expect((await app.ask("workout_next")).vo2).toEqual({ due: false, last_date: "2027-03-04" });
});

test("a user's own rotation replaces the default, and its days outlive it", async () => {
  const app = await start();
  await app.train("09", "push");
  expect((await app.ask("workout_rotation_set", { days: ["Upper", "Lower"] })).next_day_type).toBe("upper");
  await app.train("08", "UPPER");
  expect((await app.ask("workout_next")).next_day_type).toBe("lower");
  expect((await app.guest().use("workout_next")).json.rotation).toEqual(["push", "pull", "legs"]);
  await app.ask("workout_rotation_set", { days: ["full body"] });
  expect((await app.ask("workout_last", { day_type: "upper" })).session.id).toBe(2);
});

test("sets are added between sets: to a new session, then to their lift's block", async () => {
  const app = await start();
  await app.train("09", "push");
  await app.train("10", "vo2", { rowing: { time: "7:30" } });
  const add = (exercise, reps, more) => app.ask("workout_add_sets", { exercise, sets: [set(60, reps)], ...more });
  await add("Row", 10);
  await add("Curl", 12);
  expect(await add(" row ", 9)).toMatchObject({
    ...{ id: 3, day_type: "pull", session_date: "2027-03-10", version: 3 },
    exercises: [
      {
        name: "Row",
        sets: [
          { set: 1, reps: 10 },
          { set: 2, reps: 9 },
        ],
      },
      { name: "Curl" },
    ],
  });
  expect((await app.ask("exercise_progress", { exercise: "row" })).sessions).toMatchObject([{ working_sets: 2 }]);
  expect(await add("Squat", 5, { day_type: "legs" })).toMatchObject({ id: 4, day_type: "legs" });
  expect(await add("Dip", 5, { id: 2 })).toMatchObject({ id: 2, rowing: { time: "7:30.0" } });
  expect((await app.guest().use("workout_add_sets", { exercise: "Dip", sets: [set(0, 5)], id: 1 })).content).toContain(
    "no workout 1",
  );
});

test.each([
  ["a target reached adds 2.5 kg at the target's reps", [set(80, 9, { target_reps: 8 })], true, set(82.5, 8)],
  ["a target missed adds a rep", [set(80, 7, { target_reps: 8 })], false, set(80, 8)],
  ["bodyweight adds a rep", [set(0, 12, { target_reps: 10 }), set(0, 9)], true, set(0, 13)],
  [
    "the estimate outranks the weight",
    [set(80, 10), set(100, 1), set(200, 0), set(150, 5, { is_warmup: true })],
    null,
    set(80, 11),
  ],
  [
    "the later of two equal sets counts",
    [set(80, 8, { target_reps: 8 }), set(80, 8, { target_reps: 10 })],
    false,
    set(80, 9),
  ],
])("%s", (_name, sets, hit_target, suggested) => {
  expect(progression(sets.map((one) => ({ target_reps: null, ...one })))).toMatchObject({ hit_target, suggested });
});

test("a lift's progress pools its blocks, and its best is of all time", async () => {
  const app = await start();
  const progress = (limit) => app.ask("exercise_progress", { exercise: "BENCH  press", limit });
  await app.train("02", "push", bench(set(100, 5)));
  await app.train("01", "push", bench(set(100, 5)));
  await app.train("03", "push", bench(set(90, 1)));
  await app.train("04", "push", {
    exercises: [
      { name: "bench press", sets: [set(80, 8)] },
      { name: "Bench press", sets: [set(85, 8), set(40, 9, { is_warmup: true })] },
    ],
  });
  expect(await progress(2)).toEqual({
    kind: "lift",
    exercise: "bench press",
    sessions: [
      { session_id: 4, session_date: "2027-03-04", top_set: set(85, 8), estimated_1rm_kg: 107.7, working_sets: 2 },
      { session_id: 3, session_date: "2027-03-03", top_set: set(90, 1), estimated_1rm_kg: 90, working_sets: 1 },
    ],
    best: { session_id: 2, session_date: "2027-03-01", top_set: set(100, 5), estimated_1rm_kg: 116.7, working_sets: 1 },
    estimated_1rm_change_kg: 17.7,
  });
  expect((await progress(1)).estimated_1rm_change_kg).toBeNull();
  await app.train("05", "push", bench(set(40, 9, { is_warmup: true })));
  expect(await progress(2)).toMatchObject({ sessions: [{ top_set: null }, {}], estimated_1rm_change_kg: null });
  await app.train("06", "legs", { exercises: [{ name: "Squat", sets: [set(100, 5)] }] });
  expect(await app.ask("exercise_progress", { exercise: "bench" })).toMatchObject({
    exercise: "Bench Press",
    best: { estimated_1rm_kg: 116.7 },
  });
  expect(await app.ask("exercise_progress", { exercise: "incline bench" })).toMatchObject({
    sessions: [],
    best: null,
    known_exercises: ["Squat", "Bench Press"],
  });
  expect((await app.guest().use("exercise_progress", { exercise: "squat" })).json.known_exercises).toEqual([]);
});

test("rowing progress is for one distance, and the newest of equal times is best", async () => {
  const app = await start();
  for (const [date, time, distance_m] of [
    ["01", "7:00"],
    ["02", "7:00"],
    ["03", "7:10.5"],
    ["04", "1:35", 500],
    ["05", "7:05.3"],
  ])
    await app.train(date, "vo2", { rowing: { time, distance_m } });
  expect(await app.ask("exercise_progress", { kind: "rowing", limit: 2 })).toMatchObject({
    sessions: [{ session_id: 5, split_500m: "1:46.3" }, { session_id: 3 }],
    best: { session_id: 2, time: "7:00.0" },
    time_change_s: -5.2,
  });
});

test("a rowing time reads back as it is shown", () => {
  expect([59_950, 3_599_950].map(formatDuration)).toEqual(["1:00.0", "1:00:00.0"]);
  expect(["7:5", "7:60", "1000:00", "7:05.1234", "425", "1:2:03"].map(parseDuration)).toEqual(Array(6).fill(undefined));
  return fc.assert(
    fc.property(fc.nat(120_000_000), (ms) => parseDuration(formatDuration(ms)) === Math.round(ms / 100) * 100),
    { seed: 5 },
  );
});

test("bad input gets a sentence and writes nothing", async () => {
  const app = await start();
  const log = (...given) => ["workout_log", { workout: workout(...given) }];
  for (const [[tool, args], sentence] of [
    [log("32", "push"), "real calendar day"],
    [log("10", "push", bench(set(-5, 8))), "sets.0.weight_kg: must be from 0 to 1000"],
    [log("10", "push", bench(set(80, 7.5))), "whole number"],
    [log("10", "push", bench()), "at least one set"],
    [log("10", "push", {}), "needs an exercise or a rowing piece"],
    [log("10", "psuh"), "must be one of push, pull, legs, vo2, other"],
    [log("10", "vo2", { rowing: { time: "7.05" } }), "must be M:SS"],
    [log("10", "vo2", { rowing: { time: "1:46.3" } }), "split outside 1:00 to 10:00"],
    [["exercise_progress", {}], "needs exercise"],
    [["exercise_progress", { kind: "rowing", exercise: "row" }], "not exercise"],
    [["workout_rotation_set", { days: ["a", "A"] }], "each day once"],
    [["workout_rotation_set", { days: ["vo2"] }], "outside any rotation"],
  ])
    expect((await app.use(tool, args)).content).toContain(sentence);
  expect(app.store.db.all("SELECT user_id FROM workouts UNION SELECT user_id FROM workout_rotations")).toEqual([]);
});

test("a session that runs past midnight stays one, and the next evening begins another", async () => {
  const clock = manualClock("2027-03-10T23:40Z");
  const app = await startApp({ clock });
  const add = async () => (await app.use("workout_add_sets", { exercise: "Dip", sets: [set(0, 8)] })).json;
  await add();
  clock.set("2027-03-11T00:10Z");
  expect(await add()).toMatchObject({ id: 1, session_date: "2027-03-10", day_type: "push" });
  clock.set("2027-03-11T18:00Z");
  expect(await add()).toMatchObject({ id: 2, session_date: "2027-03-11", day_type: "pull" });
});

test("sets do not join a session that was only rowed, or one of yesterday's that was logged late", async () => {
  const app = await start();
  await app.train("09", "push");
  await app.train("10", "other", { rowing: { distance_m: 5000, time: "21:00" } });
  const added = await app.ask("workout_add_sets", { exercise: "Row", sets: [set(60, 8)] });
  expect(added).toMatchObject({ id: 3, day_type: "pull" });
});
