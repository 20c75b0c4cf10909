-- A large blob has its bytes here, so that no transaction writes or erases all of them. The parts are written before
-- the blob has a session, and go after it, a few at a time.
CREATE TABLE blob_parts (
  blob_id TEXT NOT NULL,
  part INTEGER NOT NULL,
  bytes BLOB NOT NULL,
  PRIMARY KEY (blob_id, part)
) STRICT;

CREATE TABLE deleted_blobs (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TRIGGER leave_parts AFTER DELETE ON blobs WHEN EXISTS (SELECT 1 FROM blob_parts WHERE blob_id = old.id) BEGIN
  INSERT INTO deleted_blobs VALUES (old.id);
END;

-- An attachment that web_fetch can read outlives its run, at this address.
ALTER TABLE blobs ADD COLUMN address TEXT;
INSERT INTO blobs (id, session_id, expires_at, name, mime, bytes, address)
SELECT hex(randomblob(16)), session_id, expires_at, address, mime, bytes, address FROM documents;
DROP TABLE documents;
