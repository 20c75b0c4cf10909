-- The logs, such as a user's meals, to which a tainted session has written.
CREATE TABLE tainted_logs (
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  log TEXT NOT NULL,
  PRIMARY KEY (user_id, log)
) STRICT, WITHOUT ROWID;
