-- Accounts that came in through a pairing link. An identity alone lets nobody in.
CREATE TABLE telegram_accounts (
  id INTEGER PRIMARY KEY,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  label TEXT NOT NULL
) STRICT;

-- A code pairs an account with `user_id`, or invites a guest who will be called `name`. Only its hash is kept.
CREATE TABLE pairing_codes (
  hash TEXT PRIMARY KEY,
  user_id INTEGER REFERENCES users ON DELETE CASCADE,
  name TEXT UNIQUE,
  expires_at INTEGER NOT NULL,
  CHECK ((user_id IS NULL) != (name IS NULL))
) STRICT;

-- The name that the owner gave a guest, which is the only one that the guest may /link.
CREATE TABLE guest_names (
  user_id INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
  name TEXT NOT NULL UNIQUE
) STRICT;

-- A digest of each update that was taken, for as long as Telegram could deliver it again.
CREATE TABLE telegram_seen (
  digest TEXT PRIMARY KEY,
  at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX telegram_seen_by_time ON telegram_seen (at);

-- Messages that wait for their other parts or for a download before they go to the inbox.
CREATE TABLE telegram_held (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  address TEXT NOT NULL,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  message TEXT NOT NULL,
  at INTEGER NOT NULL
) STRICT;
CREATE INDEX telegram_held_by_address ON telegram_held (address);

-- Commands that have begun and not yet answered.
CREATE TABLE telegram_commands (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  address TEXT NOT NULL,
  name TEXT NOT NULL
) STRICT;

-- The commands of buttons that are too long for Telegram's 64 bytes.
CREATE TABLE telegram_buttons (
  digest TEXT PRIMARY KEY,
  command TEXT NOT NULL
) STRICT;
