"""The middle step of a pass. It asks the rules in turn, and returns an `Outcome`. It does no I/O and reads no clock.

A pass makes up to four kinds of decision, each applied before the next is gathered for:
`chair.py`, `callbacks.py`, `head.py` (once for each move), and last `standing.py`.

It hands each rule its facts and its slice of the state, and passes one rule's answer on to the next. Its own part is
how verdicts become markers, each once (`conditions.py`), and that an order which is withdrawn never leaves.
"""
