-- Times are Unix milliseconds.

-- Values that belong to the whole installation.
CREATE TABLE settings (
  name TEXT PRIMARY KEY,
  value TEXT NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO settings VALUES ('install_secret', hex(randomblob(32)));

-- User 1 is the owner.
CREATE TABLE users (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  timezone TEXT,
  current_session TEXT REFERENCES sessions ON DELETE SET NULL,
  budget_warned_at INTEGER,
  created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE identities (
  transport TEXT NOT NULL,
  external_id TEXT NOT NULL,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  created_at INTEGER NOT NULL,
  PRIMARY KEY (transport, external_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX identities_by_user ON identities (user_id);

-- What a user may do without being asked, or may do at all.
CREATE TABLE grants (
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  name TEXT NOT NULL,
  PRIMARY KEY (user_id, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  hash TEXT NOT NULL UNIQUE,
  label TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;

-- Only a chat has a name. `revision` rises whenever rows of the transcript are rewritten.
CREATE TABLE sessions (
  id TEXT PRIMARY KEY,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  kind TEXT NOT NULL,
  name TEXT,
  parent_id TEXT REFERENCES sessions ON DELETE CASCADE,
  title TEXT,
  tainted INTEGER NOT NULL DEFAULT 0,
  network_open INTEGER NOT NULL DEFAULT 0,
  next_seq INTEGER NOT NULL DEFAULT 0,
  message_count INTEGER NOT NULL DEFAULT 0,
  revision INTEGER NOT NULL DEFAULT 0,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  UNIQUE (user_id, name)
) STRICT;
CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id IS NOT NULL;

-- Messages, inbox, runs and blobs go after their session, not by cascade; see `deleted_sessions` in memory.sql.
-- `detail` is the rest of the entry as JSON; see entries.ts.
CREATE TABLE messages (
  id INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL,
  seq INTEGER NOT NULL,
  run_id TEXT,
  role TEXT NOT NULL,
  content TEXT NOT NULL,
  detail TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  UNIQUE (session_id, seq)
) STRICT;
-- The markers that steer a context. The two kinds left out are most of a long session's.
CREATE INDEX markers ON messages (session_id, seq) WHERE role = 'marker' AND detail ->> 'type' NOT IN ('started', 'output');

-- A process has a row while it lives, or until another finds it dead.
CREATE TABLE processes (
  id TEXT PRIMARY KEY,
  role TEXT NOT NULL,
  pid INTEGER NOT NULL,
  socket TEXT NOT NULL,
  started_at INTEGER NOT NULL
) STRICT;

-- An input waits until it has a run; its payload then lives in the transcript instead.
CREATE TABLE inbox (
  id INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL,
  key TEXT,
  owner TEXT NOT NULL,
  payload TEXT,
  run_id TEXT,
  UNIQUE (session_id, key)
) STRICT;
CREATE INDEX inbox_waiting ON inbox (session_id, id) WHERE run_id IS NULL;

CREATE TABLE runs (
  run_id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL,
  purpose TEXT NOT NULL DEFAULT 'turn',
  status TEXT NOT NULL,
  error TEXT,
  error_kind TEXT,
  model TEXT NOT NULL,
  first_seq INTEGER NOT NULL,
  last_seq INTEGER NOT NULL,
  model_calls INTEGER NOT NULL DEFAULT 0,
  input_tokens INTEGER NOT NULL DEFAULT 0,
  output_tokens INTEGER NOT NULL DEFAULT 0,
  cached_input_tokens INTEGER NOT NULL DEFAULT 0,
  cache_write_tokens INTEGER NOT NULL DEFAULT 0,
  reasoning_tokens INTEGER NOT NULL DEFAULT 0,
  cost_usd REAL,
  calls_json TEXT NOT NULL DEFAULT '[]',
  transport TEXT,
  reply_channel TEXT,
  reply_address TEXT,
  traceparent TEXT,
  owner TEXT,
  epoch INTEGER NOT NULL DEFAULT 0,
  idle_adoptions INTEGER NOT NULL DEFAULT 0,
  started_at INTEGER NOT NULL,
  stepped_at INTEGER,
  ended_at INTEGER
) STRICT;
CREATE INDEX runs_by_session ON runs (session_id);
CREATE UNIQUE INDEX one_run_at_a_time ON runs (session_id) WHERE status = 'running';

-- A passing blob (an attachment, a tool's image) goes when its run ends; a file sent to the user expires.
CREATE TABLE blobs (
  id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL,
  run_id TEXT,
  expires_at INTEGER,
  name TEXT NOT NULL,
  mime TEXT NOT NULL,
  bytes BLOB NOT NULL
) STRICT;
CREATE INDEX blobs_by_session ON blobs (session_id, run_id);
CREATE INDEX blobs_by_expiry ON blobs (expires_at) WHERE expires_at IS NOT NULL;

-- A row goes once it is sent. `parts_sent` lets a long message resume after its last sent part.
CREATE TABLE outbox (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  session_id TEXT REFERENCES sessions ON DELETE CASCADE,
  channel TEXT NOT NULL,
  address TEXT NOT NULL,
  payload TEXT NOT NULL,
  parts_sent INTEGER NOT NULL DEFAULT 0,
  parked TEXT,
  created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX outbox_unsent ON outbox (channel, address, id) WHERE parked IS NULL;

-- A row goes once it is answered.
CREATE TABLE approvals (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  tool TEXT NOT NULL,
  arguments TEXT NOT NULL,
  consent TEXT NOT NULL,
  code TEXT NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;

-- Outlives the session that spent it. `charged_usd` is `cost_usd`, or an estimate where that is unknown.
CREATE TABLE spend (
  id INTEGER PRIMARY KEY,
  user_id INTEGER NOT NULL,
  kind TEXT NOT NULL,
  model TEXT NOT NULL,
  tokens INTEGER NOT NULL,
  cost_usd REAL,
  charged_usd REAL NOT NULL,
  at INTEGER NOT NULL
) STRICT;
CREATE INDEX spend_by_time ON spend (at);
