"""Readiness: "ready" is proved, and every wait has an owner and a deadline.

A task is ready when each of these proofs has been read from evidence (`proofs.py`):

- accepted: the PR is no draft, and is at the accepted head.
- reviewed: a review covers the head or an ancestor, and no reviewer's verdict on a fix is still due (`reviews.py`).
- fixed: no finding, thread, unread review or question from the agent is open.
- delivered: the task finished well and in the right place, its last commit is in the PR, and the diff is not empty.
- mergeable: the base is the task's; there is no conflict, no standing request for changes, and no unmerged parent.
- checks: the latest run of each has passed, and there is at least one.
- within the task: no file outside it, and no work artifact.
- no secret: in any commit.

`ready.require_review` and `ready.require_checks` each turn one proof off, and plain git has no checks. The chair is
told once, and told if it is taken back (`announcing.py`). While an input or a source cannot be read, nothing becomes
ready and nobody is late: `../health.py` reports that instead.

A proof that is not met waits for somebody, and silence past the deadline goes to the chair (`waits.py`). Failing
checks, conflicts and unpushed work go to the agent first (`repairs.py`). What the agent itself says can only hold a
task back (`agent_notes.py`). `no_open_pull.py` is what holds before the PR opens and after it closes, and `chair.py`
what the chair's commands do. `facts.py` is what `gather/readiness.py` reads, and `state.py` is what is remembered.
"""
