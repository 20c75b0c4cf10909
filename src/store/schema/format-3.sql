-- A chat's own choices, over those of the installation. Its tasks inherit them.
ALTER TABLE sessions ADD COLUMN model TEXT;
ALTER TABLE sessions ADD COLUMN effort TEXT;

-- What was charged for the calls that have no reported cost, and so no part in `cost_usd`.
ALTER TABLE runs ADD COLUMN estimated_usd REAL;

-- A blob holds all of its bytes. One with no session was never finished.
DELETE FROM blobs WHERE session_id = '';
UPDATE blobs SET bytes = (SELECT CAST(group_concat(bytes, '' ORDER BY part) AS BLOB) FROM blob_parts WHERE blob_id = blobs.id)
WHERE id IN (SELECT blob_id FROM blob_parts);
DROP TRIGGER leave_parts;
DROP TABLE blob_parts;
DROP TABLE deleted_blobs;

-- What a user was charged in the minute that ends at `until`, in billionths of a dollar.
CREATE TABLE spend_minutes (
  until INTEGER NOT NULL,
  user_id INTEGER NOT NULL,
  amount INTEGER NOT NULL,
  PRIMARY KEY (until, user_id)
) STRICT, WITHOUT ROWID;
INSERT INTO spend_minutes
SELECT (at + 59999) / 60000 * 60000, user_id, sum(CAST(round(min(charged_usd, 1e6) * 1e9) AS INTEGER)) FROM spend GROUP BY 1, 2;
CREATE TRIGGER add_to_minute AFTER INSERT ON spend BEGIN
  INSERT INTO spend_minutes VALUES ((new.at + 59999) / 60000 * 60000, new.user_id, round(min(new.charged_usd, 1e6) * 1e9))
  ON CONFLICT DO UPDATE SET amount = amount + excluded.amount;
END;

-- What features may join their own tables to. A deleted session's messages have no user until they are erased.
CREATE VIEW owned_messages AS
SELECT messages.*, user_id, kind, name AS session_name, tainted FROM messages LEFT JOIN sessions ON sessions.id = session_id;
CREATE VIEW session_chats AS
SELECT own.id AS session_id, chat.name AS chat_name FROM sessions AS own JOIN sessions AS chat ON chat.id = coalesce(own.parent_id, own.id);
