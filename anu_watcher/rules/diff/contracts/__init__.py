"""A contract is what the base offers to outsiders: a library's public names, flags, routes, settings and stored fields.

Removing one, or changing it so that its users break, is refused. So is adding a feature: a flag, a route, a setting,
a stored field, or a library's export. Helpers, an application's own names, and whatever the pull request itself
brought in are no contract.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from anu_watcher.model.reason import Code, Reason
from anu_watcher.model.text import excerpt
from anu_watcher.rules.diff.contracts import declarations, settings, surface
from anu_watcher.rules.diff.contracts.audience import Audience, Base, audience
from anu_watcher.rules.diff.contracts.offers import FEATURES, IMPORTED, Kind, Offer
from anu_watcher.rules.diff.reading.file_diff import FileDiff, Version
from anu_watcher.rules.diff.reading.statements import VISIBILITIES, Statement, walk

_STORED = frozenset({Kind.KEY, Kind.SETTING, Kind.FIELD})
_MOVES_FREELY = frozenset({Kind.FLAG, Kind.ROUTE, Kind.FIELD, Kind.RESPONSE, Kind.VARIABLE})
_MAY_EXPORT = re.compile(r"export (?:type )?[{=]|export default \w+;?$|module\.exports =")


class _Catalogue:
    """Offers, by their identity."""

    def __init__(self, offers: Iterable[Offer]) -> None:
        self._alike: dict[tuple[str, str], list[Offer]] = defaultdict(list)
        for offer in offers:
            self._alike[offer.identity].append(offer)

    def like(self, offer: Offer) -> list[Offer]:
        return self._alike.get(offer.identity, [])

    def same(self, offer: Offer) -> list[Offer]:
        """Those alike that have the same owner too."""
        return [each for each in self.like(offer) if each.owner == offer.owner]

    def serves(self, old: Offer) -> bool:
        return self._any_serves(self.same(old), old)

    def takes_over(self, old: Offer) -> bool:
        """Whether it is served by any owner, as when code is moved."""
        return self._any_serves(self.like(old), old)

    @staticmethod
    def _any_serves(alike: list[Offer], old: Offer) -> bool:
        # A list of exports names a function without showing its parameters; its definition speaks for it.
        defined = [offer for offer in alike if offer.shape]
        return any(offer.serves(old) for offer in defined or alike)


def reasons(diffs: Sequence[FileDiff], base: Base | None) -> Iterator[Reason]:
    """Without a base, all that a file had before counts as offered."""
    # A reviewer's loose snippet may be a quote as well as a proposal.
    placed = [diff for diff in diffs if diff.old.text or not diff.is_fragment]
    files = [_File(diff, base) for diff in placed if diff.source_hunks and not diff.flaw]
    for file in files:
        others = [other for other in files if other is not file]
        yield from file.reasons(others)


class _File:
    def __init__(self, diff: FileDiff, base: Base | None) -> None:
        self.diff = diff
        self._base = base
        removed, added = diff.source
        if any(each.text in VISIBILITIES for each in (*removed, *added)):
            # In Ruby that one word changes what every method below it offers.
            removed = list(walk(diff.old.statements))
            added = list(walk(diff.new.statements))
        self.lost = _offers(diff.old, removed)
        self.gained = _offers(diff.new, added)

    def reasons(self, others: Sequence["_File"]) -> Iterator[Reason]:
        gained = _Catalogue(self.gained)
        broken = [offer for offer in self.lost if not gained.takes_over(offer)]
        if broken:
            moved_out = _Catalogue(offer for file in others for offer in file.gained if self._may_move(offer, file))
            broken = [offer for offer in broken if not moved_out.takes_over(offer) and self._is_seen(offer)]
            broken = [offer for offer in broken if not self._is_still_offered(offer)]
        renamed = Counter(offer.kind for offer in broken if not self._on_base.same(offer))
        for offer in broken:
            if self._breaks_base(offer):
                yield self._reason(offer, self._what_became_of(offer))
        for offer in self._grown():
            yield self._reason(offer, self._what_became_of(offer))
        for offer in self._features(others):
            renamed[offer.kind] -= 1
            if renamed[offer.kind] < 0:
                yield self._reason(offer, "is added")

    def _grown(self) -> Iterator[Offer]:
        """A library's function that gains an optional parameter breaks nobody, but offers something new."""
        gained = _Catalogue(self.gained)
        for offer in self.lost:
            is_changed = offer.kind == Kind.FUNCTION and gained.serves(offer) and offer not in gained.like(offer)
            if is_changed and self._audience == Audience.LIBRARY and offer in self._on_base.same(offer):
                yield offer

    def _features(self, others: Sequence["_File"]) -> Iterator[Offer]:
        lost = _Catalogue(self.lost)
        fresh = [offer for offer in self.gained if not lost.like(offer) and self._is_feature(offer, others)]
        if not fresh:
            return
        moved_in = _Catalogue(offer for file in others for offer in file.lost if self._may_move(offer, file))
        before = _everything(self.diff.old)
        for offer in fresh:
            if not (moved_in.like(offer) or before.same(offer) or self._on_base.same(offer)):
                yield offer

    def _is_feature(self, offer: Offer, others: Sequence["_File"]) -> bool:
        if offer.kind == Kind.FUNCTION:
            # A helper is called by the fix. A library's new function that nothing calls is there for outsiders.
            return not self._is_called(offer, others) and self._audience == Audience.LIBRARY
        if offer.kind == Kind.RESULT:
            return self._audience == Audience.LIBRARY
        return offer.kind in FEATURES and self._is_seen(offer)

    def _is_called(self, offer: Offer, others: Sequence["_File"]) -> bool:
        name = offer.name.rpartition(".")[2]
        is_implicit = name.startswith("__") or name in ("initialize", "constructor", "String", "Error")
        return is_implicit or sum(file.words[name.rstrip("?!=")] for file in (self, *others)) > 1

    @cached_property
    def words(self) -> Counter[str]:
        return Counter(word for each in self.diff.source.added for word in re.findall(r"\w+", each.code))

    def _is_still_offered(self, offer: Offer) -> bool:
        if offer.kind == Kind.VARIABLE:
            # A helper may read it now, in a way that no pattern knows.
            return any(offer.name in re.findall(r"\w+", each.code) for each in walk(self.diff.new.statements))
        return self._now.serves(offer)

    def _is_seen(self, offer: Offer) -> bool:
        if offer.kind not in IMPORTED:
            return True
        if self._audience == Audience.COMMAND:
            is_top_package = self.diff.path.removeprefix("src/").count("/") == 1
            return offer.kind == Kind.FUNCTION or (offer.kind == Kind.EXPORT and is_top_package)
        return self._audience != Audience.APPLICATION

    def _may_move(self, offer: Offer, other: "_File") -> bool:
        """Whether outsiders cannot tell which of the two files holds the offer."""
        is_same_folder = posixpath.dirname(other.diff.path) == posixpath.dirname(self.diff.path)
        return offer.kind in _MOVES_FREELY or (is_same_folder and self.diff.language.name in ("go", "csharp"))

    def _breaks_base(self, offer: Offer) -> bool:
        promised = self._on_base.same(offer)
        if offer in promised:
            return True
        return not all(self._now.serves(each) for each in promised)

    def _what_became_of(self, offer: Offer) -> str:
        successor = next((each for each in self._now.same(offer) if each.shape), None)
        return f"changes from {offer.shape} to {successor.shape}" if successor else "is removed"

    def _reason(self, offer: Offer, what: str) -> Reason:
        concern = "stored_format" if offer.kind in _STORED else "public_interface"
        return Reason(Code.CONTRACT, f"{self.diff.path}: {excerpt(f'{offer} {what}')}", self.diff.path, concern)

    @cached_property
    def _audience(self) -> Audience:
        return audience(self.diff, self._base)

    @cached_property
    def _now(self) -> _Catalogue:
        new = self.diff.new
        # A name that moved to another Python module is still offered by an import of it.
        imported = [Offer(Kind.NAME, name) for each in new.statements for name in surface.imported_names(each)]
        return _Catalogue([*_offers(new, walk(new.statements)), *imported])

    @cached_property
    def _on_base(self) -> _Catalogue:
        old = self.diff.old
        text = self._base.text(old.path) if self._base else None
        if text is None or text == old.text:
            return _everything(old)
        return _everything(Version(old.path, text, old.language))


def _everything(version: Version) -> _Catalogue:
    return _Catalogue(_offers(version, walk(version.statements)))


def _offers(version: Version, statements: Iterable[Statement]) -> list[Offer]:
    found = list(settings.offers(version))
    exported = _exported(version)
    for statement in statements:
        if not statement.is_inline_test:
            found += declarations.offers(statement, exported)
            found += surface.offers(statement, version.path)
    return list(dict.fromkeys(found))


def _exported(version: Version) -> frozenset[str] | None:
    """The names that a JavaScript file exports apart from their definitions. None for other languages."""
    if version.language.name != "javascript":
        return None
    lines = {number for number, line in enumerate(version.text.split("\n"), 1) if _MAY_EXPORT.match(line)}
    lists = [statement for statement in version.statements if statement.span[0] in lines]
    return frozenset(name for statement in lists for name, _ in surface.exported_names(statement))
