import * as v from "valibot";
import type { Feature } from "../../engine/feature.ts";
import type { Services } from "../../engine/services.ts";
import { defineTool } from "../../engine/tool.ts";
import { dateRange, paging, requestKey, versioned } from "../../store/logbook.ts";
import { Meal, mealLog, summarise } from "./meals.ts";

const DEFAULT_PAGE = 20;

export function caloriesFeature({ store: { db }, clock }: Pick<Services, "store" | "clock">): Feature {
  const meals = mealLog(db, clock);
  return {
    name: "calories",
    summary: "log meals; calorie and protein totals",
    guide: "Dates are the user's own; ask if the day is unclear. Leave out numbers that you do not know.",
    export: (user) => meals.all(user),
    tools: [
      defineTool({
        name: "calorie_log",
        description: "Log one meal. Calories are kcal.",
        schema: v.strictObject({ meal: Meal, request_key: requestKey }),
        effect: "store",
        run({ meal, request_key }, { user }) {
          const { entry, existed } = meals.add(user, request_key, meal);
          return { entry, already_existed: existed };
        },
      }),
      defineTool({
        name: "calorie_history",
        description: "List meals in a date range, both ends included, last logged first.",
        schema: v.strictObject({ ...dateRange, ...paging(50) }),
        effect: "read",
        maxResultBytes: 64 * 1024,
        run: (args, { user }) => meals.page(user, args, args.limit ?? DEFAULT_PAGE, args.before_id),
      }),
      defineTool({
        name: "calorie_summary",
        description: "Total the known nutrition in a date range, and count the meals that lack each value.",
        schema: v.strictObject(dateRange),
        effect: "read",
        run: (range, { user }) => summarise(db, user, range),
      }),
      defineTool({
        name: "calorie_update",
        description: "Replace a meal whole. Take its id and version from calorie_history.",
        schema: v.strictObject({ ...versioned, meal: Meal }),
        effect: "store",
        run: (args, { user }) => meals.replace(user, args, args.meal),
      }),
      defineTool({
        name: "calorie_remove",
        description: "Remove a meal. Take its id and version from calorie_history.",
        schema: v.strictObject(versioned),
        effect: "store",
        run: (target, { user }) => meals.remove(user, target),
      }),
    ],
  };
}
