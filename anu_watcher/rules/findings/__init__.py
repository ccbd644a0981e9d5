"""Rule 1, GEMINI_FINDING_CLASSIFIER: which findings an agent may fix unattended, and when each is over.

1. A finding is a *micro-fix* unless there is a reason against it: its severity, its path, its words or its code
   (`classifier.py`), the second opinion, or a reply from the chair. Reasons only grow: an edit or a deletion makes
   nothing safer.
2. A finding with a reason goes to the chair, and only the chair ends it: by dismissing it, by resolving it, or by
   approving it, which waives the reasons that the chair saw and orders the fix.
3. Micro-fixes go to the agent in one order, if a round pays for it, and otherwise to the chair.
4. A micro-fix is over when its thread is resolved, or its entry in a findings file is resolved or removed. One in a
   review's body, or whose thread was deleted, is over with a push to its lines. One that the chair approved also needs
   a push to its file, unless its own reviewer resolved it. One whose fix was refused always does.
5. Resolving is only the agent's word, unless the reviewer did it. HIGH findings whose file no accepted push has
   touched go to the chair.
6. The whole PR stays within the task, and no commit of it holds a secret (`whole_diff.py`).

| file | holds |
| --- | --- |
| `posted.py` | which posts are findings, and which reviews could not be read |
| `facts.py` | what `gather/findings.py` reads for it |
| `classifier.py`, `proposals.py`, `other_files.py` | the reasons against one finding |
| `state.py` | each finding's history, as a *case* |
| `decide.py` | points 1 to 5 |
| `chair.py` | what `approve`, `dismiss` and `revoke` do |
| `verdicts.py` | its words |
"""
