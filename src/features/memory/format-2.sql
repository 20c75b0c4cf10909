-- FTS5 merges 64 of its pages at a stretch. With a quarter of the usual size, that holds nobody up for long.
INSERT INTO search_index (search_index, rank) VALUES ('pgsz', 1000);
