#!/usr/bin/env bash
# Usage: sandbox-image/check.sh IMAGE
# Runs every tool of the image, with no network. A tool added to the Dockerfile belongs here too.
set -euo pipefail

docker run --rm --interactive --network none "${1:?name the image to check}" bash -s <<'CHECKS'
failed=0
check() {
  if output=$("$@" 2>&1 </dev/null); then echo "ok      $*"; else echo "FAILED  $*: $output"; failed=1; fi
}

for tool in chromium curl fd file git jq rg rsync tree wget xz yt-dlp; do check "$tool" --version; done
for tool in dig unzip zip; do check "$tool" -v; done
check ffmpeg -version
check ssh -V
check python -c 'import bs4, matplotlib.pyplot, pandas, PIL, requests'
check test -f /opt/python/share/jupyter/kernels/python/kernel.json

JUPYTER_TOKEN=check jupyter server --ip=127.0.0.1 --port=44771 --allow-root --no-browser >/dev/null 2>&1 </dev/null &
check curl --fail --silent --retry 20 --retry-delay 1 --retry-connrefused 'http://127.0.0.1:44771/api/kernelspecs?token=check'

export AGENT_BROWSER_EXECUTABLE_PATH=/usr/bin/chromium AGENT_BROWSER_SKILLS_DIR=/opt/agent-browser/skill-data AGENT_BROWSER_NO_VERSION_CHECK=1
check /opt/agent-browser/agent-browser skills get core
check /opt/agent-browser/agent-browser open about:blank
check /opt/agent-browser/agent-browser screenshot /tmp/blank.png
exit "$failed"
CHECKS
