#!/bin/sh
# Ends a task: verifies it, guards the push, and sends a callback, on failure too.
# Run it in the task's worktree:  finish-task.sh TASK [VERIFICATION COMMAND]
set -eu
task=$1
verification=${2:-true}

outcome=failure
trap 'anu-watcher envelope write --task "$task" --outcome "$outcome" --verify "$verification"' EXIT
trap 'exit 1' HUP INT TERM

sh -c "$verification"
anu-watcher preflight --task "$task"
git push --quiet origin HEAD
outcome=success
