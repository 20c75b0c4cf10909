-- The calls that wait for consent. One has no `approval_id` while the other calls of its reply are still running.
CREATE TABLE approval_calls (
  id INTEGER PRIMARY KEY,
  approval_id INTEGER REFERENCES approvals ON DELETE CASCADE,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  tool TEXT NOT NULL,
  arguments TEXT NOT NULL,
  consent TEXT NOT NULL
) STRICT;
CREATE INDEX approval_calls_by_approval ON approval_calls (approval_id);
INSERT INTO approval_calls (approval_id, session_id, tool, arguments, consent)
  SELECT id, session_id, tool, arguments, consent FROM approvals;
ALTER TABLE approvals DROP COLUMN tool;
ALTER TABLE approvals DROP COLUMN arguments;
ALTER TABLE approvals DROP COLUMN consent;
-- The address, in JSON, to which the card was pushed.
ALTER TABLE approvals ADD COLUMN place TEXT;

-- How each card ended, for as long as the chat that shows it lasts.
CREATE TABLE approval_endings (
  id INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  state TEXT NOT NULL
) STRICT;
CREATE INDEX approval_endings_by_session ON approval_endings (session_id);

-- The message that holds an open card's buttons in a messenger.
CREATE TABLE chat_cards (
  id INTEGER PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  address TEXT NOT NULL,
  message_id TEXT NOT NULL
) STRICT;
