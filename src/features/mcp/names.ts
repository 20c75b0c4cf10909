// The names under which the model sees servers and their tools.

const MAX_LENGTH = 64;
const ACCEPTED = /^[a-zA-Z][\w-]{0,63}$/;

/** Athena has these only when something is set up. Keeping them free means that setting it up renames nothing. */
export const OPTIONAL_FEATURES = ["web", "computer", "browser", "claude-code"];
export const OPTIONAL_TOOLS = [
  "read_skill",
  "web_search",
  "web_fetch",
  "shell",
  "run_code",
  "read_file",
  "write_file",
  "edit_file",
  "view_image",
  "send_file",
  "send_photo",
  "agent_browser",
  "browser_login_link",
  "claude_code",
  "claude_code_launch",
  "secret_request",
];

/** Adds the name that it returns to `taken`. */
export function unusedName(wanted: string, taken: Set<string>): string {
  let name = wanted.slice(0, MAX_LENGTH) || "_";
  for (let copy = 2; taken.has(name); copy++) name = `${wanted.slice(0, MAX_LENGTH - `_${copy}`.length)}_${copy}`;
  taken.add(name);
  return name;
}

/** `name` if it is free and any provider takes it, or else `PREFIX_NAME`, cleaned. */
export function claimName(prefix: string, name: string, taken: Set<string>): string {
  if (ACCEPTED.test(name) && !taken.has(name)) return unusedName(name, taken);
  const cleaned = `${prefix}_${name}`.replace(/[^a-zA-Z\d-]+/g, "_").replace(/^(?![a-zA-Z])_?/, "mcp_");
  return unusedName(cleaned, taken);
}
