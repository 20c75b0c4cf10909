-- A user's own skills. `body` is SKILL.md without its front matter, and `origin` is github or user.
-- A row with `draft_until` is a download that waits for the user's approval, and is no skill yet.
CREATE TABLE user_skills (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  name TEXT NOT NULL,
  description TEXT NOT NULL,
  origin TEXT NOT NULL,
  source_repo TEXT,
  source_path TEXT,
  source_sha TEXT,
  draft_until INTEGER,
  created_at INTEGER NOT NULL,
  updated_at INTEGER NOT NULL,
  body TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX user_skills_by_name ON user_skills (user_id, name) WHERE draft_until IS NULL;
CREATE INDEX user_skill_drafts ON user_skills (draft_until) WHERE draft_until IS NOT NULL;

-- Every file but SKILL.md. `path` is relative to the skill's folder.
CREATE TABLE user_skill_files (
  skill_id INTEGER NOT NULL REFERENCES user_skills ON DELETE CASCADE,
  path TEXT NOT NULL,
  content BLOB NOT NULL,
  PRIMARY KEY (skill_id, path)
) STRICT;
