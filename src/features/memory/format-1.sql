-- A cascade through a long session's messages, inbox, runs and blobs would hold the write lock for seconds. So only
-- what could still run goes with the session, and the rest is swept afterwards; see store/sweeper.ts.
CREATE TABLE deleted_sessions (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TRIGGER leave_remains AFTER DELETE ON sessions BEGIN
  DELETE FROM runs WHERE session_id = old.id AND status = 'running';
  DELETE FROM inbox WHERE session_id = old.id AND run_id IS NULL;
  INSERT INTO deleted_sessions VALUES (old.id);
END;

-- `earlier` is a JSON list of its former wordings, which go with it when it is forgotten.
-- `revision` orders a user's changes, so that a session can be told of those that it has missed.
CREATE TABLE facts (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  session_id TEXT REFERENCES sessions ON DELETE SET NULL,
  text TEXT NOT NULL,
  earlier TEXT NOT NULL DEFAULT '[]',
  revision INTEGER NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX facts_by_user ON facts (user_id, revision, session_id);
CREATE INDEX facts_by_session ON facts (session_id);

-- A forgotten fact whose copies are still to be taken out of transcripts: those among the user's messages below
-- `before_id`, from `next_seq` of `session_id` on, and once that is null those of the run that forgot it.
CREATE TABLE forgotten_facts (
  id INTEGER PRIMARY KEY,
  user_id INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
  wordings TEXT NOT NULL,
  before_id INTEGER NOT NULL,
  session_id TEXT DEFAULT '',
  next_seq INTEGER NOT NULL DEFAULT 0,
  run_id TEXT
) STRICT;
CREATE INDEX sessions_by_user ON sessions (user_id, id);

-- A run that recalled messages of another session. With no `source_id`, that session is gone and its quotes must follow.
CREATE TABLE quotes (
  source_id TEXT REFERENCES sessions ON DELETE SET NULL,
  run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  UNIQUE (source_id, run_id)
) STRICT;
CREATE INDEX quotes_by_run ON quotes (run_id);

-- A stretch of one chat, with no long pause in it. With no `session_id`, it is still to be taken out of the index.
-- `tainted` is the session's state when these messages were indexed, which was after they were written.
CREATE TABLE passages (
  id INTEGER PRIMARY KEY,
  user_id INTEGER NOT NULL,
  session_id TEXT REFERENCES sessions ON DELETE SET NULL,
  size INTEGER NOT NULL,
  terms INTEGER NOT NULL DEFAULT 0,
  last_seq INTEGER NOT NULL,
  tainted INTEGER NOT NULL,
  first_at INTEGER NOT NULL,
  last_at INTEGER NOT NULL
) STRICT;
CREATE INDEX passages_by_session ON passages (session_id);
CREATE INDEX passages_by_time ON passages (user_id, last_at, first_at, size);

-- The rowid says whose message it is and where it stands; see features/memory/search/keys.ts.
CREATE VIRTUAL TABLE search_index USING fts5 (
  seq UNINDEXED, terms,
  tokenize = 'porter ascii', detail = none, columnsize = 0
);
INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 1);
-- With this, the `merge` command never stops short of finishing a merge that has begun.
INSERT INTO search_index (search_index, rank) VALUES ('usermerge', 2);

-- The last message that the index has whole, and how many characters of the next one.
-- `rewrite` is due or begun while the index holds texts that are only marked as gone.
CREATE TABLE search_cursor (message_id INTEGER NOT NULL, next_offset INTEGER NOT NULL, rewrite TEXT) STRICT;
INSERT INTO search_cursor VALUES (0, 0, NULL);
CREATE TRIGGER restart_next_message AFTER DELETE ON sessions BEGIN
  UPDATE search_cursor SET next_offset = 0;
END;

-- Deleting a row undoes that compaction: its marker becomes one that changes nothing.
CREATE VIEW compactions AS
SELECT session_id, seq, detail ->> 'through' AS through_seq, content AS summary, created_at
FROM messages WHERE role = 'marker' AND detail ->> 'type' = 'summary';
CREATE TRIGGER undo_compaction INSTEAD OF DELETE ON compactions BEGIN
  UPDATE messages SET content = '', detail = '{"type":"note","topic":"undone"}'
  WHERE session_id = old.session_id AND seq = old.seq;
  UPDATE sessions SET revision = revision + 1 WHERE id = old.session_id;
END;
