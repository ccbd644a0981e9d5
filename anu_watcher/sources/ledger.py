"""A chain's rounds, copied outside the database: losing that gives none back, and `check` needs no access to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from anu_watcher.model.config import Folders
from anu_watcher.model.errors import InputError
from anu_watcher.model.handoff import Authorization
from anu_watcher.model.validation import validate
from anu_watcher.rules.authorization.rounds import DEFAULT_ROUNDS, Rounds
from anu_watcher.system.files import MIB, parse_json, read_file


@dataclass(frozen=True)
class Ledger:
    rounds: Rounds = field(default_factory=Rounds)
    base_branch: str = ""
    admitted: tuple[str, ...] = ()  # paths outside the task that the chair has accepted
    let_stand: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the dismissed parts of the PR's conditions
    pushes_are_free: bool = True

    def as_json(self) -> dict[str, Any]:
        """One flat object."""
        return vars(self.rounds) | {name: value for name, value in vars(self).items() if name != "rounds"}


def read_ledger(folders: Folders, task_ids: Sequence[str], grants: Sequence[Authorization]) -> Ledger:
    """The last task's, with all that the others have used. One that cannot be read revokes everything."""
    ledger = Ledger()
    for task in task_ids:
        file = folders.folder("ledger") / f"{task}.json"
        try:
            data = parse_json(read_file(file, 16 * MIB), file)
            rounds = validate(Rounds, data, file).joined_with(ledger.rounds)
            ledger = replace(validate(Ledger, data, file), rounds=rounds)
        except FileNotFoundError:
            continue
        except InputError:
            return Ledger(Rounds(revoked=(DEFAULT_ROUNDS, *(grant.id for grant in grants))))
    return ledger
