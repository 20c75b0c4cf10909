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

-- All that a user was charged up to the end of a minute, in billionths of a dollar. User 0 stands for everyone.
-- The spend of any period is the difference of two rows, however many charges it has.
CREATE TABLE spend_totals (
  user_id INTEGER NOT NULL,
  until INTEGER NOT NULL,
  total INTEGER NOT NULL,
  PRIMARY KEY (user_id, until)
) STRICT, WITHOUT ROWID;
CREATE VIEW spend_steps AS
SELECT id, user_id * own AS user_id, (at + 59999) / 60000 * 60000 AS until, CAST(round(min(charged_usd, 1e6) * 1e9) AS INTEGER) AS amount
FROM spend, (SELECT 0 AS own UNION ALL SELECT 1);
INSERT INTO spend_totals
SELECT user_id, until, sum(sum(amount)) OVER (PARTITION BY user_id ORDER BY until) FROM spend_steps GROUP BY user_id, until;
CREATE TRIGGER add_to_totals AFTER INSERT ON spend BEGIN
  INSERT OR IGNORE INTO spend_totals SELECT user_id, until, coalesce((
    SELECT total FROM spend_totals WHERE user_id = step.user_id AND until < step.until ORDER BY until DESC LIMIT 1
  ), 0) FROM spend_steps AS step WHERE id = new.id;
  UPDATE spend_totals SET total = total + (SELECT amount FROM spend_steps WHERE id = new.id)
  WHERE user_id IN (0, new.user_id) AND until >= new.at;
END;

-- What features may join their own tables to. A deleted session's messages have no user until they are erased.
CREATE VIEW owned_messages AS
SELECT messages.*, user_id, kind, name AS session_name, tainted FROM messages LEFT JOIN sessions ON sessions.id = session_id;
CREATE VIEW session_chats AS
SELECT own.id AS session_id, chat.name AS chat_name FROM sessions AS own JOIN sessions AS chat ON chat.id = coalesce(own.parent_id, own.id);
