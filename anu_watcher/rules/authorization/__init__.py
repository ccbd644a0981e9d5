"""What the chair has allowed. Rules 1 and 2 share it.

- An *authorization* in the handoff covers a number of *rounds*, until it expires or is revoked (`rounds.py`).
- A round is an order to the agent, and the pushes that answer it. Everything that is ordered about one head shares
  one round. A push with no order opens a round too.
- Approving a finding gives a *waiver* for each concern that the chair saw, on that file, until the finding is over
  (`waivers.py`). What could not be read, and a secret's value, are never waived.
- Whoever can write a handoff has the chair's power, so each change of its terms leaves a trace (`amendments.py`).
- Dismissing a condition, or approving one that has no fix, sets aside what the chair saw and no more (`dismissals.py`).

`verbs.py` is what `approve`, `reject` and `dismiss` mean on each kind of marker, and `chair.py` what `authorize`,
`revoke` and granting a request do. `hints.py` names a setting that would have spared the chair a question.
"""
