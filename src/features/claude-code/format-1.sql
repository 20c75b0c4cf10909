-- A job is one lasting conversation with Claude Code. All but its name starts over when `generation` rises.
-- `version` is the program's at the last launch, `hash` names the saved conversation, and `task_id` is the last launch.
CREATE TABLE claude_jobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  name TEXT NOT NULL COLLATE NOCASE,
  generation INTEGER NOT NULL DEFAULT 0,
  workdir TEXT,
  version TEXT,
  hash TEXT,
  task_id TEXT,
  launches INTEGER NOT NULL DEFAULT 0,
  cost_usd REAL NOT NULL DEFAULT 0,
  updated_at INTEGER NOT NULL,
  UNIQUE (session_id, name)
) STRICT;

-- A tar of the program's `projects` folder, compressed and cut into parts. `hash` is the tar's SHA-256.
CREATE TABLE claude_transcripts (
  job_id INTEGER NOT NULL REFERENCES claude_jobs ON DELETE CASCADE,
  hash TEXT NOT NULL,
  part INTEGER NOT NULL,
  bytes BLOB NOT NULL,
  PRIMARY KEY (job_id, hash, part)
) STRICT;

-- A row lasts from before a launch until its volume has been saved and erased, and so outlives a deleted job.
-- `owner` is the process at work on it, `handle` finds a remote sandbox, and `job_id` is set while there is news to save.
-- A `fresh` launch has no volume, and its row is only for the handle.
CREATE TABLE claude_volumes (
  name TEXT PRIMARY KEY,
  owner TEXT,
  handle TEXT,
  fresh INTEGER NOT NULL,
  job_id INTEGER REFERENCES claude_jobs ON DELETE SET NULL
) STRICT;
