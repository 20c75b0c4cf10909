-- One-time links to the web app. A row goes when it is used.
CREATE TABLE login_codes (
  hash TEXT PRIMARY KEY,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The process that is to delete each scratch session. If it dies, another does.
CREATE TABLE scratch_sessions (
  session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
  process_id TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Replies of tainted sessions that went to an OpenAI client, which may send them back as history.
CREATE TABLE tainted_replies (
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  hash TEXT NOT NULL,
  PRIMARY KEY (user_id, hash)
) STRICT, WITHOUT ROWID;
