# shellcheck shell=bash
# Process 1 of a sandbox, which nothing inside can kill. Its arguments are the ports to forward.
# It takes orders on stdin and reports on stdout, a line each, and the sandbox ends with its stdin.

# Without nodelay, an answer that comes in two writes waits 40 ms for an acknowledgement.
forward() {
  while :; do
    socat "TCP-LISTEN:$1,bind=127.0.0.1,fork,nodelay,reuseaddr,backlog=128" "UNIX-CONNECT:/run/forward/$1"
    sleep 1
  done
}

# Starts a program whose stdin and stdout are a connection to the host's socket of this name.
# A write past the limit on files fails, as on a full disk, instead of killing it.
launch() {
  local errors=/run/stderr/$1 status said=
  set -m # Gives it a process group of its own.
  socat "UNIX-CONNECT:/run/athena/$1" "EXEC:env --default-signal --ignore-signal=XFSZ bash --norc /run/athena/launch,nofork" 2>"$errors" >/dev/null &
  echo "$1 started $!"
  wait $!
  status=$?
  [[ -s $errors ]] && said=$(tail -c 2000 "$errors" | base64 -w0)
  echo "$1 exited $status $said"
  rm -f "$errors"
}

exec 2>/dev/null
for port; do forward "$port" </dev/null >/dev/null & done
for port; do
  printf -v listening ':%04X 00000000:0000 0A' "$port"
  until [[ $(</proc/net/tcp) == *"$listening"* ]] || ((SECONDS > 5)); do sleep 0.002; done
done
echo "init ready"

while read -ra order; do
  case ${order[0]} in
  launch) launch "${order[1]}" </dev/null & ;;
  kill) kill "${order[@]:1}" ;;
  esac
done
