import calories from "./schema/calories.sql" with { type: "text" };
import claudeCode from "./schema/claude-code.sql" with { type: "text" };
import engine from "./schema/engine.sql" with { type: "text" };
import format2 from "./schema/format-2.sql" with { type: "text" };
import format3 from "./schema/format-3.sql" with { type: "text" };
import imports from "./schema/imports.sql" with { type: "text" };
import mcp from "./schema/mcp.sql" with { type: "text" };
import memory from "./schema/memory.sql" with { type: "text" };
import reminders from "./schema/reminders.sql" with { type: "text" };
import sandbox from "./schema/sandbox.sql" with { type: "text" };
import skills from "./schema/skills.sql" with { type: "text" };
import telegram from "./schema/telegram.sql" with { type: "text" };
import web from "./schema/web.sql" with { type: "text" };
import workouts from "./schema/workouts.sql" with { type: "text" };

/** Entry N takes a database from version N to N + 1. A released entry never changes. */
export const MIGRATIONS: readonly string[] = [
  [engine, telegram, web, memory, calories, workouts, reminders, sandbox, skills, mcp, claudeCode, imports].join("\n"),
  format2,
  format3,
];
