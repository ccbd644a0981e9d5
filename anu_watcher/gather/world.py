"""What outlives a pass."""

import sqlite3
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import ParamSpec

from anu_watcher.decide.state import Stored
from anu_watcher.forges.remotes import Remotes
from anu_watcher.model.chain import Chain
from anu_watcher.model.config import Config
from anu_watcher.model.errors import InputError, Unavailable
from anu_watcher.model.unknown import Fact, Unknown
from anu_watcher.sources.classification import Classifier
from anu_watcher.sources.ledger import read_ledger
from anu_watcher.sources.workspace import Workspace
from anu_watcher.store.chains import Chains
from anu_watcher.store.opinions import Opinions
from anu_watcher.store.outbox import Outbox
from anu_watcher.store.records import Records
from anu_watcher.system.log import log

Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class World:
    config: Config
    workspace: Workspace
    remotes: Remotes
    classifier: Classifier
    records: Records
    chains: Chains
    opinions: Opinions
    outbox: Outbox
    dry_run: bool
    opinion_failures: dict[str, Unavailable] = field(default_factory=dict)  # by chain

    def load(self, chain: Chain) -> Stored:
        """For a chain that the database does not know, the ledger says what it has used."""
        stored = self.chains.load(chain)
        if stored.row or stored.state.terms.by_task:  # the second has only moved to another branch
            return stored
        rounds = read_ledger(self.config, chain.ids, chain.authorizations).rounds
        # A new finding cannot be told from one that was ordered before, so none shares a round.
        return replace(stored, state=replace(stored.state, rounds=replace(rounds, paid_heads=())))

    @property
    def asks_second_opinion(self) -> bool:
        return bool(self.config.findings.second_opinion) and not self.dry_run


def attempt(read: Callable[Arguments, Fact], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Fact | Unknown:
    """What could not be read is unknown, and the rest of the pass goes on."""
    try:
        return read(*args, **kwargs)
    except (Unavailable, InputError) as error:
        return Unknown(error)
    except sqlite3.Error:
        raise
    except Exception as error:
        return our_fault(error)


def our_fault(error: Exception) -> Unknown:
    """A bug must not look like a clean task, nor stop the others."""
    log("internal_error", "error", message=repr(error), traceback=traceback.format_exc())
    cause = f"anu-watcher failed on it with {type(error).__name__}"
    return Unknown(Unavailable("the task", cause, "`anu-watcher logs` has the details"))
