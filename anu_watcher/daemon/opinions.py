"""Asks the second opinion on a lane of its own, so that a slow model holds up no pass."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from anu_watcher.daemon.queue import Queue
from anu_watcher.gather.world import World
from anu_watcher.model.errors import Unavailable
from anu_watcher.model.finding import Finding
from anu_watcher.reconcile import Judged
from anu_watcher.rules.head.facts import Push
from anu_watcher.sources import second_opinion

_SHORTEST_PAUSE = 5  # seconds after a failure


class Consultations:
    def __init__(self, world: World, queue: Queue, judge_again: Callable[[str], None]) -> None:
        self._world = world
        self._queue = queue
        self._judge_again = judge_again
        self._failed_at: dict[str, float] = {}  # by chain

    def follow(self, judged: Judged) -> None:
        chain = judged.outcome.state.key
        if not judged.outcome.opinions_wanted:
            self._world.opinion_failures.pop(chain, None)
            self._failed_at.pop(chain, None)
        elif not self._is_resting(chain):
            self._queue.put("opinions", ("opinions", chain), partial(self._ask_all, judged))

    def _is_resting(self, chain: str) -> bool:
        pause = max(self._world.config.poll_seconds, _SHORTEST_PAUSE)
        return time.monotonic() - self._failed_at.get(chain, float("-inf")) < pause

    def _ask_all(self, judged: Judged) -> None:
        """One pass follows all the answers, so that the findings go out in one order."""
        chain = judged.outcome.state.key
        if self._is_resting(chain):
            return
        try:
            self._ask(chain, judged.outcome.opinions_wanted, judged)
            self._world.opinion_failures.pop(chain, None)
        except Unavailable as failure:
            self._world.opinion_failures[chain] = failure
            self._failed_at[chain] = time.monotonic()
        self._judge_again(judged.context.leader)

    def _ask(self, chain: str, wanted: Sequence[Finding | Push], judged: Judged) -> None:
        world = self._world
        secrets = judged.context.secrets
        answered = world.opinions.of(chain)
        for each in wanted:
            subject = each.key if isinstance(each, Finding) else each.head
            if subject in answered or not judged.watch.target:
                continue
            if isinstance(each, Finding):
                question = second_opinion.about_finding(each, secrets)
            else:
                mirror = world.remotes.mirror(judged.watch.target.remote)
                question = second_opinion.about_push(mirror, each.fix, each.head, secrets)
            world.opinions.keep(chain, subject, second_opinion.ask(world.config.findings, question))
