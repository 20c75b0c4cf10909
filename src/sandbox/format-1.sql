-- Which process holds each sandbox. `key` is its session's id, or the hash of a sign-in link.
-- `handle` finds one that outlives its process, and `lost` is what the model has yet to be told.
CREATE TABLE sandboxes (
  key TEXT PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  owner TEXT,
  handle TEXT,
  lost TEXT
) STRICT, WITHOUT ROWID;
CREATE INDEX sandboxes_by_session ON sandboxes (session_id);

-- The users whose workspace a tainted session has used.
CREATE TABLE tainted_workspaces (
  user_id INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE
) STRICT;

-- Files that users sent, for web_fetch to read.
CREATE TABLE documents (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  address TEXT NOT NULL,
  expires_at INTEGER NOT NULL,
  mime TEXT NOT NULL,
  bytes BLOB NOT NULL,
  PRIMARY KEY (session_id, address)
) STRICT;
CREATE INDEX documents_by_expiry ON documents (expires_at);

-- `sealed` is a site's cookies and storage, encrypted with the key in $ATHENA_HOME/sign-ins.key.
CREATE TABLE sign_ins (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  site TEXT NOT NULL,
  saved_at INTEGER NOT NULL,
  sealed BLOB NOT NULL,
  UNIQUE (user_id, site)
) STRICT;

-- The sessions that the user has let use a sign-in.
CREATE TABLE sign_in_uses (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  sign_in_id INTEGER NOT NULL REFERENCES sign_ins ON DELETE CASCADE,
  PRIMARY KEY (session_id, sign_in_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE browser_links (
  hash TEXT PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  url TEXT NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
