"""One folder a rule. Rules do no I/O, read no clock and change nothing: facts go in, verdicts and new state come out.

`findings/`, `head/`, `hygiene/` and `location/` are Rules 1 to 4, and `readiness/` proves a task ready. They share
`authorization/`, the diff judge in `diff/`, its `cues/`, and `secrets`.
"""
