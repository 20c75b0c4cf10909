-- What each process has announced that it does, such as sending a channel's outbox.
CREATE TABLE duties (
  process_id TEXT NOT NULL REFERENCES processes ON DELETE CASCADE,
  name TEXT NOT NULL
) STRICT;
