import * as v from "valibot";
import { invalid } from "../../base/errors.ts";
import { date, described, id, whole } from "../../base/fields.ts";
import { defineTool, type Tool } from "../../engine/tools/tool.ts";
import type { Db } from "../../store/db.ts";
import { dateRange, paging, requestKey, versioned } from "../../store/logbook.ts";
import { Rotation, setRotation } from "./rotation.ts";
import { DEFAULT_DISTANCE_M, distance, rowingProgress } from "./rowing.ts";
import type { Training } from "./training.ts";
import { DayType, exerciseName, Sets, sessionView, Workout } from "./workout.ts";

const DEFAULT_PAGE = 10;
/** Room for a full page of long sessions. */
const maxResultBytes = 128 * 1024;

export function workoutTools(training: Training, db: Db): Tool[] {
  return [
    defineTool({
      name: "workout_next",
      description:
        "What the user should train today. When they start, tell them next_day_type, and the previous session with its suggestions.",
      schema: v.strictObject({}),
      effect: "read",
      maxResultBytes,
      run: (_args, { user }) => training.next(user),
    }),
    defineTool({
      name: "workout_log",
      description: "Log a whole finished session or a rowing piece. For single sets use workout_add_sets.",
      schema: v.strictObject({ workout: Workout, request_key: requestKey }),
      effect: "store",
      maxResultBytes,
      run: ({ workout, request_key }, { tx, user }) => training.log(tx, user, request_key, workout),
    }),
    defineTool({
      name: "workout_add_sets",
      description: "Log sets of one lift that the user just did, in today's session. Reuse earlier exercise names.",
      schema: v.strictObject({
        exercise: exerciseName,
        sets: Sets,
        day_type: v.nullish(described(DayType, "Only if today is not the rotation's next day")),
        id: v.nullish(described(id, "Only for a session other than today's")),
      }),
      effect: "store",
      maxResultBytes,
      run: ({ exercise, sets, ...where }, { tx, user }) => training.addSets(tx, user, { name: exercise, sets }, where),
    }),
    defineTool({
      name: "workout_last",
      description:
        "The last session of a day type before a date (today by default), with a suggestion for each exercise.",
      schema: v.strictObject({ day_type: DayType, before_date: v.nullish(date) }),
      effect: "read",
      maxResultBytes,
      run: ({ day_type, before_date }, { user }) => training.last(user, day_type, before_date ?? undefined),
    }),
    defineTool({
      name: "workout_history",
      description: "List sessions in a date range, both ends included, last logged first.",
      schema: v.strictObject({ ...dateRange, ...paging(20) }),
      effect: "read",
      maxResultBytes,
      run(args, { user }) {
        const { entries, next_before_id } = training.book.page(user, args, args.limit ?? DEFAULT_PAGE, args.before_id);
        return { sessions: entries.map((entry) => sessionView(entry)), next_before_id };
      },
    }),
    defineTool({
      name: "workout_update",
      description: "Replace a session whole, to correct it. Take its id and version from an earlier result.",
      schema: v.strictObject({ ...versioned, workout: Workout }),
      effect: "store",
      maxResultBytes,
      run: (args, { tx, user }) => training.update(tx, user, args, args.workout),
    }),
    defineTool({
      name: "workout_remove",
      description: "Remove a session. Take its id and version from an earlier result.",
      schema: v.strictObject(versioned),
      effect: "store",
      maxResultBytes,
      run: (target, { tx, user }) => training.remove(tx, user, target),
    }),
    defineTool({
      name: "exercise_progress",
      description:
        "A lift's top set and estimated 1RM in each session, or the times and splits of one rowing distance.",
      schema: v.strictObject({
        kind: v.nullish(v.picklist(["lift", "rowing"]), "lift"),
        exercise: v.nullish(exerciseName),
        distance_m: v.nullish(described(distance, "For rowing; 2000 by default")),
        limit: v.nullish(whole(1, 50), DEFAULT_PAGE),
      }),
      effect: "read",
      run({ kind, exercise, distance_m, limit }, { user }) {
        if (kind === "rowing") {
          if (exercise) throw invalid("rowing takes distance_m, not exercise");
          return rowingProgress(db, user, distance_m ?? DEFAULT_DISTANCE_M, limit);
        }
        if (!exercise || distance_m) throw invalid("a lift needs exercise, and takes no distance_m");
        return training.lifts.progress(user, exercise, limit);
      },
    }),
    defineTool({
      name: "workout_rotation_set",
      description: 'Set the day types that the user cycles through, such as ["upper", "lower"].',
      schema: v.strictObject({ days: Rotation }),
      effect: "store",
      maxResultBytes,
      run({ days }, { user }) {
        setRotation(db, user, days);
        return training.next(user);
      },
    }),
  ];
}
