-- Accounts that came in through a pairing link. An identity alone lets nobody in.
CREATE TABLE chat_accounts (
  channel TEXT NOT NULL,
  id TEXT NOT NULL,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  label TEXT NOT NULL,
  PRIMARY KEY (channel, id)
) STRICT;

-- A digest of each event that was taken, for as long as its messenger could deliver it again.
CREATE TABLE chat_seen (
  channel TEXT NOT NULL,
  digest TEXT NOT NULL,
  at INTEGER NOT NULL,
  PRIMARY KEY (channel, digest)
) STRICT, WITHOUT ROWID;
CREATE INDEX chat_seen_by_time ON chat_seen (at);

-- Messages, in their messenger's own JSON, that wait for their other parts or for a download.
CREATE TABLE chat_held (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  channel TEXT NOT NULL,
  address TEXT NOT NULL,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  message TEXT NOT NULL,
  at INTEGER NOT NULL,
  -- In a group, who sent it.
  speaker_id TEXT,
  speaker_label TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX chat_held_by_address ON chat_held (channel, address);

-- Commands that have begun and not yet answered.
CREATE TABLE chat_commands (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  channel TEXT NOT NULL,
  address TEXT NOT NULL,
  name TEXT NOT NULL
) STRICT;

-- How far each messenger's events have been taken, in its adapter's own terms.
CREATE TABLE chat_cursors (
  channel TEXT PRIMARY KEY,
  cursor TEXT NOT NULL
) STRICT;

-- The same for each address that is let in.
CREATE TABLE chat_positions (
  channel TEXT NOT NULL,
  address TEXT NOT NULL,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  position TEXT NOT NULL,
  PRIMARY KEY (channel, address)
) STRICT, WITHOUT ROWID;

-- Talk in a group that waits to go with its next turn.
CREATE TABLE chat_overheard (
  id INTEGER PRIMARY KEY,
  channel TEXT NOT NULL,
  address TEXT NOT NULL,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  line TEXT NOT NULL,
  at INTEGER NOT NULL
) STRICT;
CREATE INDEX chat_overheard_by_address ON chat_overheard (channel, address);
CREATE INDEX chat_overheard_by_time ON chat_overheard (at);

-- Messages that were posted as previews, and have yet to be removed.
CREATE TABLE chat_previews (
  channel TEXT NOT NULL,
  address TEXT NOT NULL,
  id TEXT NOT NULL,
  PRIMARY KEY (channel, address, id)
) STRICT, WITHOUT ROWID;

-- The sessions that belong to a topic or thread. Its newest row names the one that it is in now.
CREATE TABLE thread_sessions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  session_id TEXT NOT NULL UNIQUE REFERENCES sessions ON DELETE CASCADE,
  channel TEXT NOT NULL,
  address TEXT NOT NULL
) STRICT;
CREATE INDEX thread_sessions_by_address ON thread_sessions (channel, address);

-- A user who has a `group_name`, even an empty one, is a group that the owner has admitted.
ALTER TABLE users ADD COLUMN group_name TEXT;
-- Marks the one of a user's accounts from which they last wrote.
ALTER TABLE identities ADD COLUMN is_latest INTEGER NOT NULL DEFAULT 0;

-- The one messenger at which a code works. Null means any.
ALTER TABLE pairing_codes ADD COLUMN channel TEXT;
