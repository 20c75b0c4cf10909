-- What each MCP server offered when it was last reached, so that tool names and prompts hold still while it is down.
-- `fingerprint` is a hash of its command or address.
CREATE TABLE mcp_listings (
  server TEXT PRIMARY KEY,
  fingerprint TEXT NOT NULL,
  listing TEXT NOT NULL
) STRICT;
