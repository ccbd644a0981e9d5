"""What the steps of a pass share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from anu_watcher.checks.board import Board
from anu_watcher.forges.remotes import Remotes
from anu_watcher.model.chain import Chain, Task
from anu_watcher.model.config import Config
from anu_watcher.model.delivery import Delivery
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.memory import Decision, LastCallback, Memory, Step
from anu_watcher.model.pull import Pull, Target
from anu_watcher.model.remote import github_repo
from anu_watcher.model.status import View
from anu_watcher.reviewers.roster import Roster
from anu_watcher.rules.diff.judge import Judge
from anu_watcher.rules.hygiene.artifacts import Hygiene
from anu_watcher.rules.rounds import Allowance
from anu_watcher.sources.workspace import Workspace
from anu_watcher.store.outbox import Outbox
from anu_watcher.store.records import Records
from anu_watcher.system.files import signature


@dataclass(frozen=True)
class World:
    """What outlives a pass."""

    config: Config
    workspace: Workspace
    remotes: Remotes
    records: Records
    outbox: Outbox
    judge: Judge
    roster: Roster
    dry_run: bool


@dataclass
class Pass:
    world: World
    chain: Chain
    now: float
    memory: Memory
    board: Board
    view: View  # the leader's
    callbacks: dict[str, LastCallback]
    decisions: dict[int, Decision] = field(default_factory=dict)
    pull: Pull | None = None
    steps: list[Step] = field(default_factory=list)  # taken in this pass
    notes: list[tuple[str, str]] = field(default_factory=list)  # for the timeline: event, summary
    parcels: list[Delivery] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)
    failures: list[Unavailable] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    folders: dict[str, bool] = field(default_factory=dict)
    wake_at: float | None = None
    withdraws_orders: bool = False

    @property
    def config(self) -> Config:
        return self.world.config

    @property
    def task(self) -> Task:
        return self.chain.leader

    @property
    def hygiene(self) -> Hygiene:
        return Hygiene(self.config.hygiene, self.chain.scope)

    @property
    def allowance(self) -> Allowance:
        return Allowance(
            self.chain.authorizations, self.config.head_advance.default_rounds, self.memory.rounds, self.now
        )

    @property
    def in_doubt(self) -> bool:
        return bool(self.failures or self.problems or any(task.problems for task in self.chain.tasks))

    @property
    def has_failed(self) -> bool:
        last = self.callbacks.get(self.task.id)
        return bool(last and last.received.callback.outcome == "failure" and not self.memory.closed)

    def wake_in(self, seconds: float) -> None:
        self.wake_at = min(self.wake_at or float("inf"), self.now + seconds)

    def depends_on(self, file: Path | str) -> None:
        """Call it before reading the file, so that no change can slip between the two."""
        self.files[str(file)] = signature(file)

    @contextmanager
    def tolerating_failure(self) -> Iterator[None]:
        """What the block did not answer stays unknown, and the rest of the pass goes on."""
        try:
            yield
        except Unavailable as failure:
            self.failures.append(failure)
        except InputError as problem:
            self.problems.append(problem)


def target_of(chain: Chain, config: Config, memory: Memory | None) -> Target | None:
    """A follow-up need not repeat what an earlier handoff said about the PR."""
    place, newest_first = chain.leader.place, chain.handoffs[::-1]
    if not chain.readable or not place or not place.remote:
        return None
    repo = next((h.repo for h in newest_first if h.repo), None) or github_repo(place.remote, config.github.api_url)
    number = next((h.pr_number for h in newest_first if h.pr_number), None)
    known = memory if memory and memory.branch == chain.leader.chain_key else Memory()
    history = next((h.head_sha_history[-1].get("to") for h in newest_first if h.head_sha_history), None)
    return Target(
        chain.leader.id,
        place.remote,
        place.branch,
        repo,
        base_branch=next((h.base_branch for h in newest_first if h.base_branch), None),
        pr_number=number,
        named_head=next((h.head_sha for h in newest_first if h.head_sha), None),
        pr_id=known.pr_id if known.pr_lookup == f"{repo} {number}" else None,
        last_head=known.last_head or (history if isinstance(history, str) and history.isalnum() else None),
        closed=bool(known.closed),
    )
