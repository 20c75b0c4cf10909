-- SQLite reuses the highest ids after a delete, so the cursor must step back with them.
CREATE TRIGGER rewind_search AFTER DELETE ON messages WHEN NOT EXISTS (SELECT 1 FROM messages WHERE id > old.id) BEGIN
  UPDATE search_cursor SET message_id = min(message_id, (SELECT coalesce(max(id), 0) FROM messages));
END;

-- The index is rewritten after a deletion, which is quickest with FTS5's own defaults.
INSERT INTO search_index (search_index, rank) VALUES ('secure-delete', 0), ('pgsz', 4050);
ALTER TABLE passages DROP COLUMN terms;

-- A forgotten fact is erased in two passes: from the messages below `before_id`, and then from the run that forgot it.
ALTER TABLE forgotten_facts ADD COLUMN pass INTEGER NOT NULL DEFAULT 1;
ALTER TABLE forgotten_facts DROP COLUMN session_id;
ALTER TABLE forgotten_facts DROP COLUMN next_seq;
DROP INDEX sessions_by_user;
