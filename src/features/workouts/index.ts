import * as v from "valibot";
import { wholeText } from "../../base/fields.ts";
import type { App } from "../app.ts";
import { download } from "../download.ts";
import type { Feature } from "../feature.ts";
import { LogTaint } from "../log-taint.ts";
import { route } from "../route.ts";
import { workoutsCsv } from "./csv.ts";
import { cue } from "./cue.ts";
import { Progress } from "./lifts.ts";
import { rotationOf } from "./rotation.ts";
import { RowedPiece, recentPieces } from "./rowing.ts";
import { workoutTools } from "./tools.ts";
import { Training } from "./training.ts";
import { exerciseName, sessionView } from "./workout.ts";

export function workoutsFeature({ store, clock }: Pick<App, "store" | "clock">): Feature {
  const { db } = store;
  const training = new Training(store, clock);
  const taint = new LogTaint(db, "workouts");
  const limit = v.optional(wholeText(1, 5000), "200");
  const csv = download({
    toolName: "workout_export",
    path: "/workouts/export.csv",
    contents: "every set and rowing piece as a CSV file",
    make: (user) => workoutsCsv(training.book.all(user)),
  });
  return {
    name: "workouts",
    summary: "log lifting and rowing; what to train today; progress",
    cue,
    tools: [...workoutTools(training, db).map((tool) => taint.around(tool)), csv.tool],
    export: (user) => ({
      rotation: rotationOf(db, user),
      sessions: training.book.all(user).map((stored) => sessionView(stored)),
    }),
    routes: [
      csv.route,
      route({
        method: "GET",
        path: "/workouts/lifts",
        summary: "List your lifts, most recently trained first",
        answer: v.object({ lifts: v.array(v.string()) }),
        handle: ({ user }) => ({ lifts: training.lifts.names(user) }),
      }),
      route({
        method: "GET",
        path: "/workouts/progress",
        summary: "List a lift's top set and estimated 1RM in each session",
        query: v.object({ exercise: exerciseName, limit }),
        answer: Progress,
        handle: ({ user, query }) => training.lifts.progress(user, query.exercise, query.limit),
      }),
      route({
        method: "GET",
        path: "/workouts/rowing",
        summary: "List rowing pieces with their splits",
        query: v.object({ limit }),
        answer: v.object({ pieces: v.array(v.object({ ...RowedPiece.entries, split_ms: v.number() })) }),
        handle: ({ user, query }) => ({ pieces: recentPieces(db, user, query.limit) }),
      }),
    ],
  };
}
