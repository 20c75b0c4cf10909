// Rowing pieces: their times, splits and progress.
import * as v from "valibot";
import { HOUR, MINUTE, SECOND } from "../../base/clock.ts";
import { whole } from "../../base/fields.ts";
import type { Db } from "../../store/db.ts";
import type { User } from "../../store/users.ts";

export const DEFAULT_DISTANCE_M = 2000;
export const distance = whole(100, 100_000);

/** Milliseconds in `M:SS` or `H:MM:SS`, with up to three decimals. */
export function parseDuration(text: string): number | undefined {
  const [, clock, decimals = ""] = /^(\d{1,3}(?::[0-5]\d){1,2})(?:\.(\d{1,3}))?$/.exec(text.trim()) ?? [];
  const seconds = clock?.split(":").reduce((total, part) => total * 60 + Number(part), 0);
  return seconds === undefined ? undefined : seconds * SECOND + Number(decimals.padEnd(3, "0"));
}

/** To the nearest tenth. */
export function formatDuration(exactMs: number): string {
  const ms = Math.round(exactMs / 100) * 100;
  const [hours, minutes] = [Math.floor(ms / HOUR), Math.floor((ms % HOUR) / MINUTE)];
  const seconds = ((ms % MINUTE) / SECOND).toFixed(1).padStart(4, "0");
  return hours > 0 ? `${hours}:${String(minutes).padStart(2, "0")}:${seconds}` : `${minutes}:${seconds}`;
}

export function splitMs(distanceM: number, timeMs: number): number {
  return Math.round((timeMs * 500) / distanceM);
}

/** Once parsed, `time` is in milliseconds. */
export const Piece = v.pipe(
  v.strictObject({
    distance_m: v.nullish(distance, DEFAULT_DISTANCE_M),
    time: v.pipe(
      v.string(),
      v.description("Of the whole piece, such as 7:05.3"),
      v.transform((text) => parseDuration(text) ?? 0),
      v.check((ms) => ms > 0, "must be M:SS or H:MM:SS and above zero, such as 7:05.3"),
    ),
  }),
  v.check(
    ({ distance_m, time }) => splitMs(distance_m, time) >= MINUTE && splitMs(distance_m, time) <= 10 * MINUTE,
    "gives a 500 m split outside 1:00 to 10:00; check the distance and the time",
  ),
);

export function pieceView(
  distance_m: number,
  time_ms: number,
): { distance_m: number; time: string; time_ms: number; split_500m: string } {
  return {
    distance_m,
    time: formatDuration(time_ms),
    time_ms,
    split_500m: formatDuration(splitMs(distance_m, time_ms)),
  };
}

interface Rowed {
  session_id: number;
  session_date: string;
  distance_m: number;
  time_ms: number;
}

const PIECES = `SELECT id AS session_id, session_date, rowing_distance_m AS distance_m, rowing_time_ms AS time_ms
  FROM workouts INDEXED BY workouts_rowed WHERE user_id = ? AND deleted_at IS NULL AND rowing_distance_m IS NOT NULL`;
const NEWEST_FIRST = "session_date DESC, id DESC";

export const RowedPiece = v.object({
  ...v.entriesFromList(["session_id", "distance_m", "time_ms"], v.number()),
  ...v.entriesFromList(["session_date", "time", "split_500m"], v.string()),
});
type RowedPiece = v.InferOutput<typeof RowedPiece>;

function item(rowed: Rowed): RowedPiece {
  return { ...rowed, ...pieceView(rowed.distance_m, rowed.time_ms) };
}

export function rowingProgress(db: Db, user: User, distanceM: number, limit: number): object {
  const ordered = (order: string, most: number): Rowed[] =>
    db.all(`${PIECES} AND rowing_distance_m = ? ORDER BY ${order} LIMIT ?`, user.id, distanceM, most);
  const recent = ordered(NEWEST_FIRST, limit);
  const [best] = ordered(`time_ms, ${NEWEST_FIRST}`, 1);
  const [newest, oldest] = [recent[0], recent.slice(1).at(-1)];
  return {
    kind: "rowing",
    distance_m: distanceM,
    sessions: recent.map(item),
    best: best ? item(best) : null,
    time_change_s: newest && oldest ? (newest.time_ms - oldest.time_ms) / SECOND : null,
  };
}

/** Of every distance, newest first. */
export function recentPieces(db: Db, user: User, limit: number): Array<RowedPiece & { split_ms: number }> {
  return db
    .all<Rowed>(`${PIECES} ORDER BY ${NEWEST_FIRST} LIMIT ?`, user.id, limit)
    .map((rowed) => ({ ...item(rowed), split_ms: splitMs(rowed.distance_m, rowed.time_ms) }));
}
