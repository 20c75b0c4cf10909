-- A Claude Code job's saved conversation is a blob that never expires.
ALTER TABLE claude_jobs ADD COLUMN blob_id TEXT;
UPDATE claude_jobs SET blob_id = hex(randomblob(16)) WHERE hash IS NOT NULL;
INSERT INTO blobs (id, session_id, expires_at, name, mime, bytes)
SELECT blob_id, session_id, 9007199254740991, 'projects.tar.zst', 'application/zstd', x'' FROM claude_jobs WHERE hash IS NOT NULL;
INSERT INTO blob_parts
SELECT blob_id, part, bytes FROM claude_jobs JOIN claude_transcripts AS saved ON job_id = id AND saved.hash = claude_jobs.hash;
DROP TABLE claude_transcripts;
