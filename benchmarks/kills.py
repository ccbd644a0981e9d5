"""The long fault run: random histories under races, faults and 1,000 kills, against calm ones at every step."""

import itertools
import random

from benchmarks.measure import report
from tests.support import histories

KILLS = 1000


def run(root):
    on_writes = at_random = 0
    for seed in itertools.count(100):
        (folder := root / str(seed)).mkdir()
        kills = histories.compare(folder, seed, random.Random(seed).choices(histories.ACTIONS, k=20))
        on_writes, at_random = on_writes + kills[0], at_random + kills[1]
        if on_writes + at_random >= KILLS:
            break
    report("kills at a write boundary that changed no outcome", on_writes, unit="")
    report("kills at a random moment that changed no outcome", at_random, unit="")
