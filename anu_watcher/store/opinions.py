"""The second opinion's answers, so that it is asked only once about each finding and each head."""

import json
from collections.abc import Sequence

from anu_watcher.model.reason import Reason
from anu_watcher.store.database import Database, encode


class Opinions:
    def __init__(self, database: Database) -> None:
        self._rows = database.rows

    def of(self, chain: str) -> dict[str, tuple[Reason, ...]]:
        """Its objections, by a finding's key or a commit."""
        rows = self._rows("SELECT subject, reasons FROM opinions WHERE chain = ?", chain)
        return {subject: tuple(Reason(**each) for each in json.loads(reasons)) for subject, reasons in rows}

    def keep(self, chain: str, subject: str, reasons: Sequence[Reason]) -> None:
        self._rows("REPLACE INTO opinions VALUES (?, ?, ?)", chain, subject, encode(reasons))
