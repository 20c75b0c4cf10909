-- `kind` is notify or agent_task, and `status` is active, paused, done, cancelled or failed.
-- `recurrence` is JSON (see features/reminders/recurrence.ts), or null for a one-off.
-- `next_run_at` is null once a one-off has run. `again_at` is one more run outside the schedule:
-- a snooze, or a task that is waiting for a free place.
CREATE TABLE reminders (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  kind TEXT NOT NULL,
  text TEXT NOT NULL,
  recurrence TEXT,
  status TEXT NOT NULL,
  next_run_at INTEGER,
  again_at INTEGER,
  due_at INTEGER AS (coalesce(min(next_run_at, again_at), next_run_at, again_at)),
  tainted INTEGER NOT NULL DEFAULT 0,
  last_session TEXT REFERENCES sessions ON DELETE SET NULL,
  failures INTEGER NOT NULL DEFAULT 0,
  last_error TEXT,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL
) STRICT;
CREATE INDEX reminders_due ON reminders (due_at) WHERE status = 'active';
CREATE INDEX reminders_by_user ON reminders (user_id, status);
CREATE INDEX reminders_by_session ON reminders (last_session) WHERE last_session IS NOT NULL;
