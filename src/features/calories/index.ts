import * as v from "valibot";
import { wholeText } from "../../base/fields.ts";
import { addDays, localDate } from "../../base/time.ts";
import { defineTool } from "../../engine/tools/tool.ts";
import { dateRange, paging, requestKey, versioned } from "../../store/logbook.ts";
import type { User } from "../../store/users.ts";
import type { App } from "../app.ts";
import { download } from "../download.ts";
import type { Feature } from "../feature.ts";
import { LogTaint } from "../log-taint.ts";
import { route } from "../route.ts";
import { cue } from "./cue.ts";
import { Meal, mealLog, mealsCsv } from "./meals.ts";
import { changeTarget, Days, dailyTotals, standing, summarise, TargetChange, targetOf, targetsOf } from "./totals.ts";

const DEFAULT_PAGE = 20;

export function caloriesFeature({ store: { db, users }, clock }: Pick<App, "store" | "clock">): Feature {
  const meals = mealLog(db, clock);
  const taint = new LogTaint(db, "meals");
  const today = (user: User): string => localDate(clock.now(), users.zone(user));
  const csv = download({
    toolName: "calorie_export",
    path: "/calories/export.csv",
    contents: "every meal as a CSV file",
    make: (user) => mealsCsv(meals, user),
  });
  return {
    name: "calories",
    summary: "log meals; calorie and protein totals and targets",
    cue,
    export: (user) => ({ target: targetOf(db, user), targets: targetsOf(db, user), meals: meals.all(user) }),
    routes: [
      csv.route,
      route({
        method: "GET",
        path: "/calories/days",
        summary: "Total each recent day's meals, beside the target",
        query: v.object({ days: v.optional(wholeText(1, 3660), "30") }),
        answer: Days,
        handle({ user, query }) {
          const end_date = today(user);
          const days = dailyTotals(db, user, { start_date: addDays(end_date, 1 - query.days), end_date });
          return { today: end_date, target: targetOf(db, user), targets: targetsOf(db, user), days };
        },
      }),
    ],
    tools: [
      defineTool({
        name: "calorie_log",
        description:
          "Log something that the user ate or drank, on their own date. Use their numbers, and estimate the calories (kcal) if they give none.",
        schema: v.strictObject({ meal: Meal, request_key: requestKey }),
        effect: "store",
        run({ meal, request_key }, context) {
          const { user } = context;
          taint.written(context);
          const { entry, existed } = meals.add(user, request_key, meal);
          const hasTarget = Object.values(targetOf(db, user)).some((target) => target !== null);
          const now = hasTarget ? standing(db, user, today(user)) : undefined;
          const logged = { entry, already_existed: existed, today: now };
          return existed ? taint.read(user, () => logged) : logged;
        },
      }),
      defineTool({
        name: "calorie_history",
        description: "List meals in a date range, both ends included, last logged first.",
        schema: v.strictObject({ ...dateRange, ...paging(50) }),
        effect: "read",
        maxResultBytes: 64 * 1024,
        run: (args, { user }) =>
          taint.read(user, () => meals.page(user, args, args.limit ?? DEFAULT_PAGE, args.before_id)),
      }),
      defineTool({
        name: "calorie_summary",
        description:
          "Total the logged calories and nutrients in a date range, and count the meals that lack each value.",
        schema: v.strictObject(dateRange),
        effect: "read",
        run: (range, { user }) => summarise(db, user, range),
      }),
      defineTool({
        name: "calorie_update",
        description: "Replace a meal whole. Take its id and version from calorie_history.",
        schema: v.strictObject({ ...versioned, meal: Meal }),
        effect: "store",
        run(args, context) {
          taint.written(context);
          return meals.replace(context.user, args, args.meal);
        },
      }),
      defineTool({
        name: "calorie_remove",
        description: "Remove a meal. Take its id and version from calorie_history.",
        schema: v.strictObject(versioned),
        effect: "store",
        run: (target, { user }) => taint.read(user, () => meals.remove(user, target)),
      }),
      defineTool({
        name: "calorie_today",
        description: "How many calories and how much protein the user has eaten today, and what is left of the target.",
        schema: v.strictObject({}),
        effect: "read",
        run: (_args, { user }) => standing(db, user, today(user)),
      }),
      defineTool({
        name: "calorie_target_set",
        description: "Set the daily target. A value that is left out stays as it is, and 0 clears it.",
        schema: TargetChange,
        effect: "store",
        run(change, { user }) {
          changeTarget(db, user, change, today(user));
          return standing(db, user, today(user));
        },
      }),
      csv.tool,
    ],
  };
}
