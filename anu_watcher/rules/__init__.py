"""The four rules and what they share. They do no I/O and read no clock: facts go in, verdicts come out."""
