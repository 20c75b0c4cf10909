import chat from "./channels/chat/format-3.sql" with { type: "text" };
import telegram from "./channels/telegram/format-1.sql" with { type: "text" };
import telegram3 from "./channels/telegram/format-3.sql" with { type: "text" };
import web from "./channels/web/format-1.sql" with { type: "text" };
import calories from "./features/calories/format-1.sql" with { type: "text" };
import calories3 from "./features/calories/format-3.sql" with { type: "text" };
import claudeCode from "./features/claude-code/format-1.sql" with { type: "text" };
import claudeCode2 from "./features/claude-code/format-2.sql" with { type: "text" };
import logs from "./features/format-3-logs.sql" with { type: "text" };
import mcp from "./features/mcp/format-1.sql" with { type: "text" };
import memory from "./features/memory/format-1.sql" with { type: "text" };
import memory2 from "./features/memory/format-2.sql" with { type: "text" };
import memory3 from "./features/memory/format-3.sql" with { type: "text" };
import reminders from "./features/reminders/format-1.sql" with { type: "text" };
import reminders3 from "./features/reminders/format-3.sql" with { type: "text" };
import skills from "./features/skills/format-1.sql" with { type: "text" };
import workouts from "./features/workouts/format-1.sql" with { type: "text" };
import imports from "./ops/import/format-1.sql" with { type: "text" };
import sandbox from "./sandbox/format-1.sql" with { type: "text" };
import secrets from "./sandbox/secrets/format-3.sql" with { type: "text" };
import engine from "./store/schema/format-1.sql" with { type: "text" };
import format2 from "./store/schema/format-2.sql" with { type: "text" };
import engine3 from "./store/schema/format-3.sql" with { type: "text" };
import cards from "./store/schema/format-3-cards.sql" with { type: "text" };
import duties from "./store/schema/format-3-duties.sql" with { type: "text" };
import sites from "./store/schema/format-3-sites.sql" with { type: "text" };

/** Entry N takes a database from version N to N + 1. A released entry never changes. */
export const MIGRATIONS: readonly string[] = [
  [engine, telegram, web, memory, calories, workouts, reminders, sandbox, skills, mcp, claudeCode, imports].join("\n"),
  [format2, claudeCode2, memory2].join("\n"),
  [engine3, secrets, duties, cards, sites, logs, chat, telegram3, memory3, calories3, reminders3].join("\n"),
];
