// The ways in to a search: for people, and for the model. Each sees everything up to the last message.
import { invalid } from "../../../base/errors.ts";
import { formatLocal } from "../../../base/time.ts";
import { type ToolContext, ToolResult } from "../../../engine/tools/tool.ts";
import type { Store } from "../../../store/index.ts";
import type { User } from "../../../store/users.ts";
import { matchingPart } from "./excerpt.ts";
import { type Days, periodOf } from "./period.ts";
import { noteQuotes } from "./quotes.ts";
import type { Hit } from "./said.ts";
import { around, type Found, overview, search } from "./search.ts";

const HITS = 10;
const SAMPLED = 20;
const REACH = 4;
/** In characters: of a hit, and of the message that is read around. */
const HIT_WIDTH = 600;
const READ_WIDTH = 4000;

export interface Wanted extends Days {
  query: string;
  limit: number;
  /** A longer message is cut to this many characters around the match. */
  width: number;
}

export function findHits({ db, users }: Store, user: User, { query, limit, width, ...days }: Wanted): Hit[] {
  return search(db, user, { query, limit, period: periodOf(days, users.zone(user)) }).map((message) => ({
    session_id: message.sessionId,
    session_name: message.sessionName,
    seq: message.seq,
    role: message.role,
    text: matchingPart(message, query, width),
    created_at: message.createdAt,
  }));
}

export interface RecallArgs extends Days {
  query?: string | null;
  around?: number | null;
}

function recalled({ db, users }: Store, args: RecallArgs, { user, runId }: ToolContext): Found[] {
  if (args.around) return around(db, user, args.around, REACH);
  const within = { period: periodOf(args, users.zone(user)), exceptRun: runId };
  if (args.query?.trim()) return search(db, user, { ...within, query: args.query, limit: HITS });
  if (args.start_date || args.end_date) return overview(db, user, { ...within, limit: SAMPLED });
  throw invalid("give a query, dates, or a message number as around");
}

export async function recall(store: Store, args: RecallArgs, context: ToolContext): Promise<ToolResult> {
  const messages = recalled(store, args, context);
  if (messages.length === 0) return new ToolResult("Nothing found. Other words may find it.");
  const zone = store.users.zone(context.user);
  const blocks = messages.map((message) => {
    const when = formatLocal(message.createdAt, zone, "EEE yyyy-MM-dd HH:mm");
    const text = matchingPart(message, args.query ?? "", message.id === args.around ? READ_WIDTH : HIT_WIDTH);
    return `[${message.id}] ${when}, session ${JSON.stringify(message.sessionName)}, ${message.role}:\n${text}`;
  });
  await store.db.commit((tx) => noteQuotes(tx, context.runId, messages));
  const untrusted = messages.some((message) => message.untrusted) ? "a chat that read outside text" : undefined;
  return new ToolResult(blocks.join("\n\n"), { untrusted });
}
