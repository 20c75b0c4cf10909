-- The whole internet is open to a session until this time. One that was opened for good keeps it for an hour after
-- its last use, and a scheduled task's run to its end.
ALTER TABLE sessions RENAME COLUMN network_open TO open_until;
UPDATE sessions SET open_until = iif(kind = 'scheduled', 9007199254740991, updated_at + 3600000) WHERE open_until;
-- The sites and secrets that a task's card listed, as JSON (see base/reach.ts). Null in any other session.
ALTER TABLE sessions ADD COLUMN reach TEXT;
