#!/bin/sh
# Ends a task: verifies it, checks the push, and sends a callback, on failure too.
# Run it in the task's worktree:  finish-task.sh TASK [VERIFICATION COMMAND]
set -eu
task=$1
verification=${2:-true}

outcome=failure
trap 'anu-watcher envelope write --task "$task" --outcome "$outcome" --verify "$verification"' EXIT
trap 'exit 1' HUP INT TERM

# Nothing is pushed from the wrong folder or branch.
draft=$(mktemp)
echo '{}' > "$draft"
anu-watcher envelope write --task "$task" --into "$draft" > /dev/null
anu-watcher envelope check "$draft" || { rm "$draft"; exit 1; }
rm "$draft"

sh -c "$verification"
# Nothing is pushed that the watcher would refuse: a secret, once pushed, has to be rotated.
anu-watcher check --task "$task"
git push --quiet origin HEAD
outcome=success
