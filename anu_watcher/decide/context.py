"""What every decision starts from."""

from dataclasses import dataclass
from functools import cached_property

from anu_watcher.decide.state import ChainState, Stored
from anu_watcher.model.chain import Chain
from anu_watcher.model.config import Config
from anu_watcher.model.scope import Scope
from anu_watcher.model.verdict import Topic
from anu_watcher.rules.authorization.rounds import Allowance, Rounds
from anu_watcher.rules.hygiene.artifacts import Hygiene


@dataclass(frozen=True)
class Context:
    chain: Chain
    stored: Stored
    config: Config
    now: float
    secrets: frozenset[str] = frozenset()  # values found in the PR, which are masked in all that is written

    @property
    def state(self) -> ChainState:
        return self.stored.state

    @property
    def leader(self) -> str:
        return self.chain.leader.id

    @cached_property
    def scope(self) -> Scope:
        return Scope.of(self.chain.handoffs, self.config.findings.always_expected)

    @cached_property
    def hygiene(self) -> Hygiene:
        return Hygiene(self.config.hygiene, self.scope)

    def allowance(self, rounds: Rounds) -> Allowance:
        default_rounds = self.config.head_advance.default_rounds
        lines = self.config.findings.max_fix_lines
        return Allowance(self.chain.authorizations, default_rounds, lines, rounds, self.now)

    @property
    def kept_artifacts(self) -> set[str]:
        """Those that the chair has let stay in the PR."""
        dismissals = self.state.dismissed.items()
        return {path for key, each in dismissals if key.startswith(Topic.HYGIENE) for path in each.parts}

    @property
    def is_doing_new_work(self) -> bool:
        return self.is_new_work_in(self.state)

    def is_new_work_in(self, state: ChainState) -> bool:
        handoff = self.chain.leader.handoff
        return bool(handoff and handoff.new_work and not state.head.has_finished_new_work(self.leader))

    @property
    def enforced_head(self) -> str | None:
        """The accepted head, or None while pushes are free."""
        return None if self.is_doing_new_work else self.state.head.accepted
