# shellcheck shell=bash
# The first lines that the lasting shell reads. Descriptor 99 carries the end markers, wherever a command sends stdout.
set +m
unset HISTFILE
PROMPT_COMMAND='{ PS1= PS2=; } 2>/dev/null'
# After SIGUSR1, every function and script returns in place of its next command, whatever became of the last one.
trap 'set -T; trap "((\${#BASH_SOURCE[@]} == 0)) || return 130" DEBUG' USR1
# A write to a full workspace must not end the shell.
trap '' XFSZ
exec 2>&1 99>&1
