-- A target holds from its day until the next one. One that was stored with no day holds from the beginning.
ALTER TABLE calorie_targets RENAME TO undated_targets;
CREATE TABLE calorie_targets (
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  since TEXT NOT NULL,
  calories REAL,
  protein_g REAL,
  PRIMARY KEY (user_id, since)
) STRICT, WITHOUT ROWID;
INSERT INTO calorie_targets SELECT user_id, '0001-01-01', calories, protein_g FROM undated_targets;
DROP TABLE undated_targets;
