-- `hosts` holds HOST or HOST:PORT, with commas between. `sealed` is the value, encrypted with the key in $ATHENA_HOME/sign-ins.key.
CREATE TABLE secrets (
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  name TEXT NOT NULL,
  hosts TEXT NOT NULL,
  saved_at INTEGER NOT NULL,
  sealed BLOB NOT NULL,
  PRIMARY KEY (user_id, name)
) STRICT, WITHOUT ROWID;

-- One-time links, each of which can store the one secret that it names.
CREATE TABLE secret_links (
  hash TEXT PRIMARY KEY,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  name TEXT NOT NULL,
  hosts TEXT NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
