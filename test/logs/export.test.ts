import { expect, test } from "bun:test";
import { csvFile } from "../../src/base/csv.ts";
import { installation } from "../support/binary.ts";
import { call } from "../support/fake-model.ts";

const lines = (bytes) => new TextDecoder().decode(bytes).trimEnd().split("\r\n");

test.each([
  ['=HYPERLINK("x")', `"'=HYPERLINK(""x"")"`],
  [" +1 egg", `"' +1 egg"`],
  ["-2+3", `"'-2+3"`],
  ["@SUM(A1)", `"'@SUM(A1)"`],
  ["5-3-1", `"'5-3-1"`],
  ["007", `"'007"`],
  ["2 eggs, toast", '"2 eggs, toast"'],
  ["crème brûlée", '"crème brûlée"'],
])("the text %s stays text in a spreadsheet", (text, written) => {
  const { bytes } = csvFile("a.csv", [
    ["text", "number"],
    [{ text }, -1.5],
  ]);
  expect([...bytes.slice(0, 3)]).toEqual([0xef, 0xbb, 0xbf]);
  expect(lines(bytes)).toEqual(["text,number", `${written},-1.5`]);
});

test("both logs reach their own user as charts' data, as downloads and as files in the chat", async () => {
  const athena = installation();
  const { api } = await athena.serve();
  const date = new Date().toISOString().slice(0, 10);
  const meal = (description, consumed_date) => ({
    name: "calorie_log",
    args: { meal: { description, consumed_date, calories: 300, source: "user" } },
  });
  const exercises = [{ name: "=Squat", sets: [{ weight_kg: 100, reps: 5, notes: "easy" }] }];
  athena.model.script(
    { calls: [meal("=1+1", date), meal("tea", date)] },
    // One answer may hold 128 calls.
    ...[0, 125].map((from) => ({
      calls: Array.from({ length: 125 }, (_, n) => meal(`old ${from + n}`, "2020-01-01")),
    })),
    call("calorie_target_set", { calories: 2000 }),
    call("workout_log", { workout: { session_date: date, day_type: "legs", exercises, rowing: { time: "7:05.3" } } }),
    call("workout_export"),
  );
  const { files } = (await api.say(await api.newSession(), "log these")).body;
  const download = async (path, headers) => lines(await (await api.raw("GET", path, undefined, headers)).bytes());

  const workouts = [
    "id,date,day_type,session_notes,exercise,set,reps,weight_kg,target_reps,is_warmup,set_notes,distance_m,time_s,split_500m_s",
    `1,${date},"legs",,"'=Squat",1,5,100,,false,"easy",,,`,
    `1,${date},"legs",,rowing,,,,,,,2000,425.3,106.325`,
  ];
  expect([await download("/workouts/export.csv"), await download(files[0].url)]).toEqual([workouts, workouts]);
  const meals = await download("/calories/export.csv");
  expect([new Set(meals).size, meals.length, meals.at(-2)]).toEqual([253, 253, `1,${date},,"'=1+1",300,,,,user`]);
  expect(await download("/calories/export.csv", { "x-athena-user": "http:other" })).toHaveLength(1);

  expect((await api.get("/calories/days?days=7")).body).toMatchObject({
    target: { calories: 2000, protein_g: null },
    days: [{ date, meals: 2, calories: 600, protein_g: null }],
  });
  expect((await api.get("/calories/days?days=0")).status).toBe(400);
  expect((await api.get("/workouts/lifts")).body).toEqual({ lifts: ["=Squat"] });
  expect((await api.get("/workouts/progress?exercise=%3Dsquat")).body.sessions).toMatchObject([
    { estimated_1rm_kg: 116.7 },
  ]);
  expect((await api.get("/workouts/rowing")).body.pieces).toMatchObject([{ split_500m: "1:46.3", split_ms: 106_325 }]);
});
