-- `exercises` is JSON: [{ name, sets: [{ reps, weight_kg, target_reps, is_warmup, notes }] }].
CREATE TABLE workouts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  request_key TEXT,
  request_hash TEXT NOT NULL,
  session_date TEXT NOT NULL,
  day_type TEXT NOT NULL,
  notes TEXT,
  rowing_distance_m INTEGER,
  rowing_time_ms INTEGER,
  version INTEGER NOT NULL DEFAULT 1,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  deleted_at INTEGER,
  exercises TEXT NOT NULL,
  UNIQUE (user_id, request_key)
) STRICT;
CREATE INDEX workouts_by_date ON workouts (user_id, session_date) WHERE deleted_at IS NULL;
CREATE INDEX workouts_by_type ON workouts (user_id, day_type, session_date) WHERE deleted_at IS NULL;
CREATE INDEX workouts_rowed ON workouts (user_id, rowing_distance_m, session_date, rowing_time_ms)
  WHERE deleted_at IS NULL AND rowing_distance_m IS NOT NULL;

-- Each lift's top set in each workout that is not removed. `Lifts.index` derives it from `exercises`.
CREATE TABLE workout_lifts (
  user_id INTEGER NOT NULL,
  exercise_key TEXT NOT NULL,
  session_date TEXT NOT NULL,
  workout_id INTEGER NOT NULL REFERENCES workouts ON DELETE CASCADE,
  exercise TEXT NOT NULL,
  weight_kg REAL,
  reps INTEGER,
  estimated_1rm_kg REAL,
  working_sets INTEGER NOT NULL,
  PRIMARY KEY (user_id, exercise_key, session_date, workout_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX workout_lifts_by_workout ON workout_lifts (workout_id);

-- A user with no rows trains push, pull, legs.
CREATE TABLE workout_rotations (
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  position INTEGER NOT NULL,
  day_type TEXT NOT NULL,
  PRIMARY KEY (user_id, position)
) STRICT, WITHOUT ROWID;
