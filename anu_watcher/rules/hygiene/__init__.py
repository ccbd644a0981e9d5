"""Rule 3, PR_DIFF_HYGIENE_GUARD: a runtime-code PR carries no work artifacts, and an artifact PR no code.

An artifact is a by-product of an agent's work, such as a report, a plan or a command's output. The rule looks at the
net diff from the fork point to the PR's real head, and asks of each file, in this order:

1. Is it deleted, or the task's one expected report? Then it is none.
2. Do the settings deny or allow it? Then they decide, and `deny` wins.
3. Is it under the watcher's own folders in `memory/`, or named `*-evidence.md`? Then it is one, new or changed.
4. Was it in the base already, or does the task name it exactly? Then it is none.
5. Is it an agent's local file, or a work document (an envelope, decision, handoff, checklist, context notes or plan)
   at the root or under `memory/`? Then it is one.
6. Does it look like one, by its name and place? Then it is a suspect, and the repository decides. It is an artifact
   if the base's ignore rules cover it. It is none if the base keeps such files there, or if another file refers to it.
   Otherwise it is one. Data in a build or hidden folder needs more: the base must both ignore it and lack its folder.

With `strict_documents`, a new work document counts wherever it lies. In an artifact PR the rule turns round: reports,
work documents and other prose may change, and nothing else may.

The outcome is PR_DIFF_CONTAMINATED. It goes to the agent, with commands that move the files to a safe place and stage
a cleanup that touches nothing else. A fourth cleanup in one round goes to the chair. If the chair dismisses it, those
files stay, and Rule 2 judges later changes to them.

`artifacts.py` asks the questions. `names.py` knows steps 3 and 5, `suspects.py` step 6, and `facts.py` what the
repository shows. `decide.py` gives the verdict, `cleanup.py` its commands, and `state.py` counts the cleanups.
"""
