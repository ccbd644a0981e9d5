"""Rule 4, CALLBACK_LOCATION_METADATA: a task finishes in its own worktree, and leaves evidence that lasts.

A task's newest callback is accepted unless one of three objections holds, which can fire together:

- WORKTREE_CONTEXT_MISMATCH: it finished, or ran its checks, somewhere else than the task's worktree and branch.
- EVIDENCE_NOT_DURABLE: its evidence is missing, under a volatile root such as /tmp, or would go with the worktree.
- LOCATION_METADATA_MISSING: some of the eleven fields are absent.

Where a task finished, and whether its evidence is committed, is judged once, since a later rebase does not make it
untrue. Evidence in the watcher's own workspace needs no commit. It must last, and the leader's worktree must stay on
its branch, until the PR closes.

The collector hears every answer. Under a live authorization, and until the PR closes, the agent gets one try to finish
again, and the chair hears if that fails too. A failed task goes to the chair at once. If the chair dismisses every
objection, the callback is accepted.

`facts.py` is what `gather/location.py` reads for it, `state.py` is what it remembers, and `decide.py` is the policy.
"""
