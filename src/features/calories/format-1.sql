CREATE TABLE calorie_logs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  request_key TEXT,
  request_hash TEXT NOT NULL,
  description TEXT NOT NULL,
  consumed_date TEXT NOT NULL,
  calories REAL,
  protein_g REAL,
  carbs_g REAL,
  fat_g REAL,
  meal_type TEXT,
  source TEXT NOT NULL,
  version INTEGER NOT NULL DEFAULT 1,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  deleted_at INTEGER,
  UNIQUE (user_id, request_key)
) STRICT;
-- It holds the numbers too, so that totals never read the table.
CREATE INDEX calorie_logs_by_date ON calorie_logs (user_id, consumed_date, calories, protein_g, carbs_g, fat_g)
  WHERE deleted_at IS NULL;

CREATE TABLE calorie_targets (
  user_id INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
  calories REAL,
  protein_g REAL
) STRICT;
