"""The middle step of a pass. It asks the rules in turn, and returns an `Outcome`. It does no I/O and reads no clock.

A pass makes up to four kinds of decision, each applied before the next is gathered for:
`chair.py`, `callbacks.py`, `head.py` (once for each move), and last `standing.py`.
"""
