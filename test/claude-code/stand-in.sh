#!/bin/bash
# Stands in for Claude Code: it keeps a transcript as the real one does, and runs its prompt as a script.
[[ $1 == --version ]] && { echo "1.0.0 (Claude Code)"; exit; }

for flag; do [[ $flag =~ ^--(session-id|resume)=(.*) ]] && id=${BASH_REMATCH[2]}; done
prompt=$(cat)
transcript=/dev/null
if [[ $id ]]; then
  transcript=$CLAUDE_CONFIG_DIR/projects/-workspace/$id.jsonl
  mkdir -p "${transcript%/*}"
fi
# shellcheck disable=SC2034
earlier=$(cut -d ' ' -f 2- "$transcript" 2>/dev/null)
echo '"type":"user"' "$prompt" >>"$transcript"

# Prints a result with this text, and with the fields of this JSON.
result() {
  python3 -c 'import json, sys
print(json.dumps(dict(type="result", subtype="success", is_error=False, num_turns=1, result=sys.argv[1]) | json.loads(sys.argv[2])))' "$1" "${2:-{\}}"
}
step() { echo '{"type":"assistant","message":{"content":[{"name":"Bash","input":{"command":"'"$1"'"}}]}}'; }
# Sends a request with these further fields, to this path.
ask() {
  curl -sN -H "x-api-key: $ANTHROPIC_API_KEY" -d '{"model":"claude-sonnet-4-5","messages":[]'"$1"'}' "$ANTHROPIC_BASE_URL${2:-/v1/messages}"
}
eval "$prompt"
