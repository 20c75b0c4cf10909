-- The chat in which it was set. It goes back there if that is a topic or a thread.
ALTER TABLE reminders ADD COLUMN set_in TEXT REFERENCES sessions ON DELETE SET NULL;
CREATE INDEX reminders_by_chat ON reminders (set_in) WHERE set_in IS NOT NULL;
-- The sites and secrets of a task's runs, as JSON (see base/reach.ts). Null if it was approved for the whole internet.
ALTER TABLE reminders ADD COLUMN reach TEXT;
