-- What `athena import` has brought over, so that a repeat doubles nothing and revives nothing that was deleted here.
-- `key` is a row's id and creation time in the source. `mark` is how far it had got: a session's next `seq`,
-- or any other row's `updated_at`. `session_id` is what a session became.
CREATE TABLE imports (
  kind TEXT NOT NULL,
  key TEXT NOT NULL,
  mark INTEGER NOT NULL,
  session_id TEXT REFERENCES sessions ON DELETE SET NULL,
  PRIMARY KEY (kind, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX imports_by_session ON imports (session_id) WHERE session_id IS NOT NULL;
