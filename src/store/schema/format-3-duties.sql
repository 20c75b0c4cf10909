-- `file` is the device and inode of the database that the process has open, so its row means nothing in a copy.
-- A `silent` process is alive but does not answer, as when it is suspended.
ALTER TABLE processes ADD COLUMN file TEXT;
ALTER TABLE processes ADD COLUMN silent INTEGER NOT NULL DEFAULT 0;

-- What each process has announced that it does, such as sending a channel's outbox.
CREATE TABLE duties (
  process_id TEXT NOT NULL REFERENCES processes ON DELETE CASCADE,
  name TEXT NOT NULL
) STRICT;

-- Lets a restore tell a user who was removed from one whom this database never knew.
CREATE TABLE removed_users (id INTEGER PRIMARY KEY, created_at INTEGER) STRICT;
WITH RECURSIVE given (id) AS (
  SELECT seq FROM sqlite_sequence WHERE name = 'users' UNION ALL SELECT id - 1 FROM given WHERE id > 2
)
INSERT INTO removed_users (id) SELECT id FROM given WHERE id > 1 AND id NOT IN (SELECT id FROM users);
CREATE TRIGGER note_removal AFTER DELETE ON users BEGIN
  INSERT OR REPLACE INTO removed_users VALUES (old.id, old.created_at);
END;
